"""Every way in, and the wiring: parse, identify the person, call `bot`."""
