"""Pages and tables, made from the results alone."""
