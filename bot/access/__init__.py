"""What a person can reach now, and who can see a place."""
