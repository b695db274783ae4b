"""The buttons on an answer or a card that carry a request on, share it or take it back."""
