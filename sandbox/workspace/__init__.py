"""What the workspace holds: people, channels, messages and open modals. Nothing here touches the network."""
