"""Scores output against gold data."""
