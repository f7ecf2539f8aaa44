"""The torch network, and how it is trained and exported."""
