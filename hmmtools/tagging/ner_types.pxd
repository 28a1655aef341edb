# The tables of the named-entity model, and the working memory of its decoder.
#
# A word's label is OUTSIDE, or 1 + 4 * entity type + position, where the position is B, M, E or S
# (0 to 3). A score vector has a signed byte for each label, in eighths of a nat.

from hmmtools.native.types cimport i16, i16p, i32, u16, u32p, u64, u8, u8p
from hmmtools.model.pos_layout cimport PosModel, RecordTable, hash_feature, write_feature_keys

cdef enum:
    OUTSIDE = 0
    NER_LABEL_COUNT = 13
    SCORE_VECTOR_SIZE = 16  # bytes that are read for a score vector
    ORTHOGRAPHIC_FEATURE_COUNT = 8  # features of a word's form
    MAX_FEATURE_LENGTH = 5  # characters; the context features treat longer words alike
    TAG_PAIR_VECTOR_COUNT = 4
    NER_TAG_CAPACITY = 32  # part-of-speech tag ids; 0 is a sentence boundary

    # Constraints on a word's label.
    ANY_LABEL = 0
    NO_CONTINUATION = 1  # not M or E
    ONLY_OUTSIDE = 2
    ENDS_SENTENCE = 3  # ONLY_OUTSIDE, and the word is a sentence boundary

# The context features are summed into vectors of SCORE_VECTOR_SIZE scores. The tags of the words
# k - 1 and k have a vector for each of the words k + 1, k, k - 1 and k - 2.
cdef struct NerModel:  # shared between threads
    PosModel* tagger  # for its character tables
    RecordTable table  # a record has score vectors for the previous word, the word and the next one
    i16p tag_pair_scores  # [previous tag][tag][TAG_PAIR_VECTOR_COUNT]
    i16p length_scores  # [length of the word, up to MAX_FEATURE_LENGTH][tag]
    u16[72] transition_costs  # of the valid transitions; see PREVIOUS_LABELS
    i32 max_transition_gain  # the most by which a transition's score exceeds that from O to O
    u8p tag_ids  # maps a Token's tag id to this model's tag id
    u16[4] entity_tag_ids  # Token tag ids of the three entity types and of other proper nouns

cdef struct NerColumn:  # the lattice column of one word
    i16[16] scores
    u8[16] backpointers  # [label]: the best label of the previous word
    i32 max_gain  # an upper bound on the score of any label of this word, less that of OUTSIDE
    i32 max_prefix_gain  # the same for any span of words that ends with this one
    u16 oov_index  # in column n: the index of the nth word that has no record
    u8 constraint
    u8 label

cdef inline void write_orthographic_keys(u32p form, u64* keys) noexcept nogil:
    # Write the keys of the tagger's form features, and then those of the first and the last
    # character without regard to the word's length.
    write_feature_keys(form, keys)
    keys[6], keys[7] = hash_feature(6, 0, form[1]), hash_feature(7, 0, form[4])
