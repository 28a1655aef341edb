# The constants and structures that the stages of term extraction share.

from cpython.unicode cimport PyUnicode_FromKindAndData

from hmmtools.native.types cimport HASH_MULTIPLIER, i32, isize, u16p, u32, u32p, u64, u64p, u8, u8p
from hmmtools.segmentation.types cimport DecodeBuffer

cdef enum:
    MAX_TERM_LENGTH = 24  # characters
    MAX_TERM_WORDS = 4
    # A surprisal is -ln of a word's relative frequency in general text, in quarters of a nat.
    SURPRISAL_SCALE = 4
    OOV_SURPRISAL = 68
    COMMON_NATS = 10
    NEGATION = 0x4E0D  # 不

    # Coarse tags: the classes of parts of speech that candidate terms are built from.
    NO_COARSE_TAG = 0
    NOUN = 1
    PROPER_NOUN = 2
    PERSON = 3
    LATIN = 4
    VERB = 5
    ADJECTIVE = 6
    MODIFIER = 7
    IDIOM = 8

cdef enum:  # a term's features, in the order of their weights in data/term_weights.json
    # Binary features, whose values are also bit indices in `Term.binary_features`.
    TWO_WORDS
    THREE_WORDS
    FOUR_WORDS
    TWO_CHARACTERS
    SHORT_FIRST  # its first word has one character
    SHORT_LAST
    VERB_FIRST  # of several words
    VERB_INSIDE
    VERB_LAST
    VERB_ALONE
    ADJECTIVE_FIRST
    ADJECTIVE_ALONE
    HAS_PROPER_NOUN
    PROPER_NOUN_ALONE
    HAS_LATIN
    THREE_CHARACTERS
    OVER_SIX_CHARACTERS
    ONE_CHARACTER
    ATTESTED_NGRAM  # it has several words, and general text or a lexicon has them together
    # Features that `compute_features` derives from the statistics. An n-gram has several words.
    COMMON_FIRST  # nats by which the surprisal of its first word is below COMMON_NATS
    COMMON_LAST
    LOG_COUNT
    LOG_HIGH_COUNT  # ln(count / 3), or 0 if the count is at most 3
    REPEATED_NGRAM  # it is an n-gram, and occurs more than once
    FREE_BEFORE  # the fraction of its occurrences that no longer term extends on that side
    FREE_AFTER
    CONSTANT_NEIGHBOR  # it is repeated, and always next to the same word
    LOG_OFFSET  # of its first occurrence, in characters from the start of the line
    LOG_FIRST_COUNT_RATIO  # for an n-gram: ln(the count of its first word / its own count)
    LOG_LAST_COUNT_RATIO
    COMMON_WORD  # equals COMMON_FIRST for a term of one word
    REPEATED_LONG_NGRAM  # the number of words beyond two, if repeated without CONSTANT_NEIGHBOR
    FREE_WORD  # for a term of one word: FREE_BEFORE times FREE_AFTER
    UNATTESTED_NGRAM  # it is an n-gram that is neither repeated nor attested
    FEATURE_COUNT

cdef struct Features:
    double[FEATURE_COUNT] values

cdef struct Vocabulary:  # see vocabulary_table.pxd
    u32p slots
    u64 slot_count
    u32p folds  # by code point: the offset to its folded form

cdef struct Candidate:  # one occurrence of a word n-gram
    u64 hash
    i32 first  # the indices of its first and last token in the DecodeBuffer
    i32 last
    u8 surprisal  # an estimate for the whole n-gram in general text
    u8 is_negated  # if so, the term is 不 followed by the word

cdef struct CandidateFinder:  # the working memory of one thread
    DecodeBuffer* buffer
    Vocabulary vocabulary
    u8p coarse_tags_by_tag
    bint has_tag_filter  # the user has selected tags, so any word with a coarse tag is a term
    isize max_words
    u64p hashes  # these three are by token index
    u8p surprisals
    u8p coarse_tags  # with NO_COARSE_TAG before the first token and after the last
    Candidate* candidates
    u16p token_indices  # by character: 1 + the index of its token, or 0 if it is in none
    u8p negations  # by token index: whether it is a negated adjective

# Fills `candidates` and returns their number.
ctypedef isize (*CandidateLister)(CandidateFinder*) noexcept nogil

cdef struct Term:  # the statistics of a candidate over all its occurrences
    u64 count
    u64[2] free_edge_counts  # occurrences that no longer term extends, before and after
    u64[2] constant_neighbor_hashes  # of the word that extends every occurrence on that side, or 0
    isize offset  # of the first occurrence, in characters from the start of the line
    u32 binary_features
    u8[2] edge_surprisals  # the edges are its first and its last word
    u64[2] edge_hashes
    u64[2] edge_counts  # or 0 if they are not known
    isize length
    u32[24] surface

cdef inline u64 extend_hash(u64 hash, u32 code_point) noexcept nogil:
    return (hash ^ hash >> 29 ^ code_point) * HASH_MULTIPLIER

cdef inline u64 hash_span(
    u64 hash, u32p folds, u32p code_points, isize start, isize stop
) noexcept nogil:
    # Extend `hash` with the folded characters from `start` to `stop`.
    cdef isize i
    for i in range(start, stop):
        hash = extend_hash(hash, code_points[i] + folds[code_points[i]])
    return hash

cdef inline str to_string(u32p code_points, isize length):
    return PyUnicode_FromKindAndData(4, code_points, length)
