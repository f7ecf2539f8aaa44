"""Scoring counts against labels."""
