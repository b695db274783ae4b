"""What the workspace holds: people, channels, messages, files, huddles and modals. Nothing here uses the network."""
