"""The types of marks and results."""
