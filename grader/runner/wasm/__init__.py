"""Confinement on any system: the child runs in Pyodide, under Deno."""
