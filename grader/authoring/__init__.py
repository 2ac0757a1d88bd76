"""Makes, proves and hands out the lab itself."""
