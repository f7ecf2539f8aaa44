"""Turning labelled footage into batches."""
