"""Learning platforms: what their downloads look like, and what they take back."""
