"""App Home. To add a section, write a module in `sections/` and list it in `layout.SECTIONS`."""
