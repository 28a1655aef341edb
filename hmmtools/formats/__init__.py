"""Parsers for word lists, corpora, counts, and TSV or JSON Lines fields."""
