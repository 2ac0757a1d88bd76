"""What `build` copies into the notebook, where it must run with numpy alone."""
