"""The web application and its pages."""
