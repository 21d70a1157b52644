"""Measuring: text against transcriptions."""
