"""Labelled footage: public data sets, a user's own, and rendered scenes."""
