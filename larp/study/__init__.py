"""A study's configuration, and its steps as plain functions."""
