"""What a key can do through the HTTP API, and the webhook that tells of waiting runs."""
