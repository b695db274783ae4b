"""Meeting notes. Code calls them minutes, since a note is something that Behalf remembers."""
