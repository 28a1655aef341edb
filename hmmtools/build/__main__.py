"""Rebuilds the libraries of a checkout in place."""

from setuptools import setup

setup(script_args=["--quiet", "build_ext", "--inplace"])
