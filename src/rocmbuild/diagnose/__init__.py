"""What is wrong, and how to cure it."""
