"""Builds and grades the smoothing lab."""
