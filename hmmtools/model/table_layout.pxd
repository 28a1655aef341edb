# The layout of the trigram model's tables; see hmm-model(5) and decoder/__init__.py.

from hmmtools.native.types cimport u16, u32, u32p, u64, u8, u8p

cdef enum:
    STATE_COUNT = 8  # combinations of three boundary bits
    TRANSITION_COUNT = 16  # combinations of four; also the size of a cost vector
    POSITION_COUNT = 3  # a symbol has cost vectors for the left, middle and right of a trigram
    TYPE_PATTERN_COUNT = 4096
    COST_SCALE = 8  # cost units per nat
    MAX_CHARACTER_COST = 127  # also for type patterns; the sum of two must fit in a byte
    MAX_BIGRAM_COST = 255
    MAX_REDUCTION = 15  # a trigram's cost reduction has 4 bits
    REDUCTION_STEP = 6  # cost units per unit of reduction
    # quantized importance = IMPORTANCE_OF_ONE + IMPORTANCE_PER_DOUBLING * log2(importance).
    IMPORTANCE_OF_ONE = 8192
    IMPORTANCE_PER_DOUBLING = 768
    MIN_TRANSITION_COST = -MAX_REDUCTION * REDUCTION_STEP
    MAX_TRANSITION_COST = 4 * MAX_CHARACTER_COST + MAX_BIGRAM_COST

# Bigrams and trigrams are stored in row displacement tables. Such a table overlays the rows of a
# sparse matrix in one array: each row, here called a bucket, is shifted by a displacement so that
# its entries fall into free slots.
#
# For the symbols a b c, the bigrams that end in c are divided into a power of two of buckets, and
# the bigram b c is in bucket bucket_ranges[c].first + (b & bucket_ranges[c].mask). Its slot is
# bigrams[displacements[bucket] + b]. The trigrams that extend one bigram form a bucket too, so the
# slot of a b c is trigrams[bigram.displacement + a].
#
# The displacements of a table are distinct, except for 0, which matches no entry. A slot therefore
# contains the requested n-gram exactly if its `symbol` is the one that was added.
cdef struct BucketRange:
    u32 first
    u32 mask

cdef packed struct Bigram:
    u64 costs
    u32 displacement
    u16 symbol
    u16 importance

cdef packed struct Trigram:
    u64 cost_reductions
    u16 symbol

cdef struct SymbolRow:  # all that the decoder reads about one symbol, in one cache line
    u8[48] costs  # its cost vectors as the left, middle and right symbol
    BucketRange bucket_range
    u64 character_type

cdef struct TrigramModel:
    SymbolRow* symbol_rows
    u32p displacements
    Bigram* bigrams
    Trigram* trigrams
    u8p type_pattern_costs
    u16 pattern_symbol_count  # type patterns replace ids from this one on by their character type

cdef inline u64 make_ngram_key(u64 left, u64 middle, u64 right) noexcept nogil:
    # Return a sort key whose low 16 bits are free for the quantized importance. For a bigram,
    # `left` is NO_SYMBOL.
    return right << 48 | middle << 32 | left << 16

cdef inline u32 get_cost_offset(u32 transition) noexcept nogil:
    # Return the byte offset in a cost vector, in which transitions i and 8 + i are adjacent.
    return 2 * (transition & 7) + (transition >> 3)

cdef inline u32 get_bucket(BucketRange right_range, u32 middle) noexcept nogil:
    return right_range.first + (middle & right_range.mask)

cdef inline u16 get_type_pattern(u16 left, u16 middle, u16 right, u16 types) noexcept nogil:
    # Return the index of a type pattern: `types` (three character types of three bits each),
    # followed by three bits that say which of the symbols are equal.
    return types << 3 | (left == middle) << 2 | (middle == right) << 1 | (left == right)
