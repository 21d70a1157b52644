"""Searchable PDF: the scan, untouched, with invisible text lying on its words."""
