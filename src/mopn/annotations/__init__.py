"""Reading and writing label files."""
