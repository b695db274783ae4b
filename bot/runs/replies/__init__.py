"""What the person is shown: progress, the answer, its receipt and its details."""
