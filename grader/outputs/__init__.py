"""Stage 5: every page and table, made from the one result record."""
