"""What a message says: Slack's three text formats and its blocks, checked and read into one tree."""
