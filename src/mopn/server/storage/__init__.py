"""What the server keeps on disk: history and scene files."""
