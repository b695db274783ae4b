"""How events, commands and clicks reach the app: by Socket Mode or by signed HTTP."""
