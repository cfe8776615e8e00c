"""Datasets and training modules."""
