"""Heat, shapes and text, drawn on pictures."""
