# The inputs and outputs of the decoders; __init__.py describes the model.

from hmmtools.model.table_layout cimport TrigramModel
from hmmtools.hmm.types cimport HmmParameters
from hmmtools.native.types cimport f32p, f64p, i16p, i32, u16, u16p, u32p, u64p, u8p

cdef enum:
    TEXT_START = 2  # index of the first character; the two before it are left context
    CHUNK_LENGTH = 512  # characters whose arrays and transition costs fit the L1 cache

    # The constraint on a boundary, which is a position between two characters.
    UNCONSTRAINED = 0
    FORCED_BOUNDARY = 1
    FORBIDDEN_BOUNDARY = 2

    # Values of Text.reserved: whether a character is part of a matched dictionary entry.
    IN_ENTRY = 1
    STARTS_ENTRY = 2

    # Token flags. A word that is longer than the decode buffer is output as several tokens.
    STARTS_WORD = 1
    ENDS_WORD = 2
    CONTROL = 4  # not a word, but whitespace from TAB to CR
    SEARCH_TOKEN = 8  # an additional token for a search index
    DROPPED = 16

cdef struct Text:  # parallel arrays; boundary i is before character i
    u32p source  # all characters; the arrays below may omit ignorable ones
    u32p code_points
    u16p source_offsets  # index in `source` of each character, if `code_points` is a separate array
    u16p symbols
    u8p classes
    u8p constraints
    u8p boundaries  # 1 where a word boundary was chosen
    u8p reserved
    u64p backpointers  # for each character, one byte for each state
    i16p transition_costs  # [character][transition index]; null if only Viterbi needs the costs

cdef struct Token:
    i32 start
    i32 stop
    u16 flags
    u16 tag  # part-of-speech tag id
    float probability

cdef struct Scorer:  # a model; `hmm` is used if its state_count is not 0
    TrigramModel trigram_model
    HmmParameters hmm
    f64p cost_weights  # [cost - MIN_TRANSITION_COST]: exp(-cost / (COST_SCALE * temperature))
    double log_training_size  # log2 of the number of training characters

cdef struct Lattice:  # posterior probabilities, by [boundary index][state that ends there]
    f32p state_marginals
    f32p next_boundary_probabilities  # P(the next boundary bit is 1 | state)

cdef inline bint is_whole_word(Token token) noexcept nogil:
    # Return whether the token is a complete word: neither a fragment nor a control character.
    return token.flags & (STARTS_WORD | ENDS_WORD | CONTROL) == STARTS_WORD | ENDS_WORD
