"""The user's git checkout in src_projects/NAME: its patches, its overlay, and saving the user's work."""
