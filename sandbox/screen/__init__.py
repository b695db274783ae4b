"""The server's side of the web page, whose files are in `sandbox/page/`."""
