"""Stage 2: runs student code in a confined process and calls into it."""
