"""Counting a tree of videos, on this machine or on a Ray cluster."""
