# The working memory of _viterbi.py and _viterbi_simd.py.

from hmmtools.native.simd128 cimport lanes
from hmmtools.native.types cimport i16p, isize, u16, u16p, u64, u64p, u8, u8p

cdef enum:
    FORBIDDEN_COST = 4000  # the cost of a state that a text rule forbids
    RESCALE_INTERVAL = 16  # characters between renormalizations of the path costs
    # The longest span in a SpanBatch; copying 20 more symbols stays within the padding.
    MAX_BATCHED_SPAN = 40

cdef struct ChunkLookups:  # the model's entries for each of up to CHUNK_LENGTH characters
    u64[512] bigram_costs
    u64[512] trigrams  # the address of the slot that has the trigram, if any has
    u16[512] pattern_offsets  # of the type pattern's cost vector, in bytes
    u8[16384] character_costs  # two cost vectors: left plus right, and middle
    u16p symbols
    u8p type_pattern_costs

cdef struct CostVectors:  # the transition costs of one character, by state
    lanes low  # for g = 0
    lanes high  # for g = 1

cdef struct Trellis:
    i16p costs  # the minimum path cost of each state so far
    u8p constraints  # the constraint on the boundary after each character
    u64p backpointers  # for each character, a back-pointer for each state

cdef struct SpanBatch:  # concatenated copies of short spans of a text
    u16[640] symbols
    u8[640] constraints
    isize end
    isize count
    u16[128] starts  # index of each span in the original text
    u8[128] sizes
