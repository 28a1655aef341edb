"""Adapters for other libraries: a spaCy tokenizer and Arrow columns."""
