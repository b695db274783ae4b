"""One module for each section of App Home, with its pages, buttons and forms."""
