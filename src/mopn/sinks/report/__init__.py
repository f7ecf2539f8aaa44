"""The report: one HTML file about a whole run."""
