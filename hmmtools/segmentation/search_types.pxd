# The state of the search token pass (_search_tokens.py).

from hmmtools.native.types cimport isize, u32p, u64p, u8p

cdef enum:
    MAX_SEARCH_TOKEN_LENGTH = 16  # characters
    SUBWORD_CACHE_SIZE = 65536  # slots
    # The capacity of `bm25_text` for each character: the folded text, and a copy in each token
    # that can have it: a word, two runs, a unigram, two bigrams and three trigrams.
    BM25_TEXT_FACTOR = 10

# `subword_cache` is a direct-mapped cache of the probability that a few symbols, in isolation, are
# one word. A slot has the symbols and, in its lowest byte, the probability in units of 1/255.
cdef struct SearchState:  # allocated when SEARCH or BM25 is first set
    u64p subword_cache
    u8p rule_constraints  # the constraints after the text rules, before any dictionary entry
    u32p bm25_text  # the folded characters that the tokens for BM25 index
    isize bm25_length
