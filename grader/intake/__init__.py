"""Reads what an instructor brings: hand-ins, notebooks and tables."""
