"""Stage 3: the hidden pytest checks, one file for each item."""
