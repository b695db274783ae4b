"""What the app calls: the Web API, one file a family of methods, and response URLs."""
