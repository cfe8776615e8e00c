"""Measure accuracy on a benchmark."""
