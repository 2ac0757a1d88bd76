"""Builds and grades Jupyter labs."""
