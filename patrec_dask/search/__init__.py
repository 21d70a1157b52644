"""Full-text search of the results."""
