"""Datasets that a study can ask for by name."""
