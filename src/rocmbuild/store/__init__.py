"""Trees of files: artifacts and the installed SDK."""
