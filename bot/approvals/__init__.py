"""Cards: raising them, showing them and deciding them."""
