"""Listing an archive, and decoding its files into pages."""
