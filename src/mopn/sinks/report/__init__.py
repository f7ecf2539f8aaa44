"""The report: one HTML file, without scripts, about a run or a stretch of a camera's history."""
