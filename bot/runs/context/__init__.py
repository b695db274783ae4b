"""What the model is shown: the conversation, attached files, its instructions and its tools."""
