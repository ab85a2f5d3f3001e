"""What users of babs.sh bring along: its flags, its settings files and its recipes."""
