"""What is out of date: pages, what was learned, and results."""
