"""Rendered scenes of walking figures, whose counts are known."""
