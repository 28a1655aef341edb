"""Applies text rules and dictionaries around the decoder, and writes the words."""
