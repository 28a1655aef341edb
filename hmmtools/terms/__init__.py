"""Keywords, new words and the named entities of a whole text."""
