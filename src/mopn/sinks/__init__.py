"""Where readings go: tables, events, video and the report."""
