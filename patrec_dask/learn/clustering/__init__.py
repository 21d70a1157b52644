"""Partitions and hierarchies of points, and measures of how good they are."""
