"""Curation: choose a recipe on real, dirty rows, and apply it to all of them."""
