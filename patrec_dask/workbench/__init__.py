"""Measuring: labelled sets and the results of experiments, and text against transcriptions."""
