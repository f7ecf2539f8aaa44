"""Training the careful model: a small head on the features of a frozen transformer."""
