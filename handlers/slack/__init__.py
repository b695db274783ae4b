"""What Slack sends us, through Bolt."""
