# The input of the entity CRF, a sequence of characters that the base models have annotated, and
# the state of the entity passes. Each of those extends EntityPass, its first member.

from hmmtools.native.types cimport isize, u8, u8p, u32, u32p, u64
from hmmtools.tagging.entity_pass cimport EntityPass
from hmmtools.tagging.crf_types cimport CrfDecoder, CrfLattice

cdef extern from *:
    bint is_uppercase "Py_UNICODE_ISUPPER"(u32 code_point) noexcept nogil

cdef enum:
    CONTEXT_SIZE = 2  # the zeroed Characters before and after a sequence
    ROWS_PER_KEY = 14  # the maximum number of consecutive rows that share a hashed key
    UPPERCASE = 64  # a character type, besides the classes of the text rules
    FORBIDDEN_SCORE = -1000  # nats

cdef struct Character:
    u32 code_point  # folded
    u8 pos_tag  # that of its word; 0 for whitespace between words
    u8 character_type
    u8 word_position  # BEGIN, MIDDLE, END or SINGLE
    u8 base_label  # its CRF label by the base entity model

cdef struct WordKeys:  # the offsets of a word's rows, and its part of speech
    u32 text
    u32 last_character
    u32 shape
    u32 pos_bigram  # with the word before
    u32 pos_tag

cdef struct FeatureExtractor:
    u64 key_range  # every key's first row starts below this offset
    u32 row_size
    WordKeys* words  # scratch space

cdef struct Annotator:  # turns tagged words into Characters
    EntityPass entity_pass
    u32p folds
    Character* characters  # with CONTEXT_SIZE before it
    u8p constraints
    isize length
    u32p source_offsets  # for training: of each character in its line

cdef struct CrfRecognizer:
    Annotator annotator
    FeatureExtractor extractor
    u32p offsets
    CrfDecoder decoder

cdef struct BaseScorer:  # gives probabilities to the entities of the base model
    EntityPass entity_pass
    CrfLattice lattice
    float[16] label_scores  # the transition scores that depend on one label alone
    float quantization_step
