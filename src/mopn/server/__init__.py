"""The service: cameras that are counted for ever, their API and their pages."""
