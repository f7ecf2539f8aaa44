"""The model file: its specification, its card and the shipped model."""
