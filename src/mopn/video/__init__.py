"""Sources of frames, and writing video."""
