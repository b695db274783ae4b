"""App Home. A module in `sections/` that declares a `Section` is found by itself."""
