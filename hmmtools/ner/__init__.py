"""Entities of the user's own types: training on a corpus, and tagging files.

The CRF itself is in the package tagging, so that the segmentation pipeline can run it.
"""
