"""The scripts that build the built-in data; see the Makefile. They are not in the wheel."""
