"""What a person can reach now, and who can read a channel or a project."""
