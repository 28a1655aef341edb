# The configuration and the buffer that the passes of _pipeline.py share. The private state of each
# pass is declared in its own *_types.pxd.

from hmmtools.decoder.types cimport Lattice, Scorer, Text, Token
from hmmtools.native.types cimport i16p, isize, u16p, u32, u32p, u64, u64p, u8p
from hmmtools.segmentation.dictionary_types cimport DictionaryState
from hmmtools.segmentation.output_types cimport OutputState
from hmmtools.segmentation.search_types cimport SearchState
from hmmtools.segmentation.tagging_types cimport TaggerTables, TaggingState

cdef enum:
    # Lengths, in characters.
    BUFFER_LENGTH = 16384
    READ_CHUNK_LENGTH = 2048  # read at a time, so that short lines stay in the CPU caches
    MIN_NOGIL_LENGTH = 2000  # the GIL is released for a longer text
    LOOKAHEAD_LENGTH = 1024  # at the end of a full buffer; decoded, but not final
    PADDING = 64  # after the end of each array, for reads and writes past the text

    # The bits of `output_flags`: what to compute besides the boundaries.
    LIST_TOKENS = 1
    LIST_CONTROLS = 2  # whitespace from TAB to CR is in the token list
    CONFIDENCE = 4
    SEARCH = 8
    TAGGING = 16
    KEEP_TERMS_WHOLE = 32  # with TAGGING: a long line's buffers end where no term can continue
    MERGE_ENTITIES = 64  # with TAGGING: each named entity becomes one token
    ONLY_ENTITIES = 128  # with MERGE_ENTITIES: all other tokens are dropped
    # The fields of the tuples that _string_api.py returns, besides any probability.
    WITH_OFFSETS = 256
    WITH_TAG = 512
    # The words are replaced by the tokens of _bm25_tokens.py, which index `search.bm25_text`.
    BM25 = 1024

cdef struct Trie:  # see _trie.py
    u64p slots
    u64 slot_count
    int entry_types  # the bitwise OR of the types of all entries
    isize max_length
    u16p tags  # by slot: the 1-based id of an entry's tag in `Lexicon.tags`, or 0; may be null
    u32p folds  # by code point: the offset to add before a lookup; may be null

cdef struct FoldTable:  # see _folding.py
    u32p characters  # by code point: the offset to add
    u32p words

cdef struct DecoderConfig:  # read-only while decoding; threads share it
    u32p symbol_table  # by code point: rule class << 16 | symbol id
    Scorer scorer
    Trie entries
    Trie stop_words
    bint drop_punctuation
    FoldTable folds  # applied to each output token, unless its pointers are null

cdef struct DecodeBuffer:  # the working memory of one thread
    DecoderConfig* config
    TaggerTables tagger
    int output_flags
    Text text
    isize length  # of `text.source`, including the context
    u32 code_point_bits  # the bitwise OR of all code points
    u32p visible_text  # storage for `text.code_points` when ignorables are removed
    u8p user_constraints  # the caller's constraint on each boundary
    bint has_user_constraints
    isize end  # of the characters whose boundaries are final
    isize source_end  # the same position in `text.source`
    i16p transition_costs  # storage for `text.transition_costs`
    Lattice lattice
    Token* tokens  # if `has_token_list`: all that start before `end`, indexing `text.source`
    isize token_count
    bint has_token_list
    DictionaryState dictionary  # this and the following are each private to one pass
    TaggingState tagging
    SearchState search
    OutputState output

cdef inline u32 to_ten_thousandths(double probability) noexcept nogil:
    return <u32>(probability * 10000 + 0.5)
