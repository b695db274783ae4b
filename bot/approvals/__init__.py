"""Approval cards: raising them, showing them and deciding them."""
