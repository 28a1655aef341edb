"""Viterbi decoders for part-of-speech tags and for named entities."""
