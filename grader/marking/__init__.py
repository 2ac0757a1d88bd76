"""Runs the checks on a hand-in and says what it earns."""
