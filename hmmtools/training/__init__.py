"""Counts a corpus, and estimates, adapts and prunes models."""
