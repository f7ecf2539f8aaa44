"""Head labels, data sets, density targets and scores."""
