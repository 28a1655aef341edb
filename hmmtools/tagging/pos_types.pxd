# The working memory of the part-of-speech decoder.

from hmmtools.native.types cimport u16, u32, u64, u8p
from hmmtools.model.pos_layout cimport TagCandidate

cdef struct PosColumn:  # the lattice column of one word
    u64 key
    TagCandidate* candidates
    u64 backpointers  # a byte for each candidate: the best candidate of the previous word
    u32 record_offset  # scratch space for the result of prefetch_record
    u16 count
    u16 ambiguous_index  # in column n: the index of the nth column that has several candidates

cdef struct PreviousTag:  # a candidate and its path cost, unpacked for scoring the next word
    int cost
    u32 row_offset  # of its tag in the transition costs
    u32 shift  # see get_reduction
    u32 mask  # of its context vector for the next tag
    u8p cost_reductions

ctypedef PreviousTag PreviousTags

cdef struct PosDecoder:
    PosColumn* columns
    TagCandidate* oov_candidates  # MAX_TAG_CANDIDATES for each word
    PreviousTag previous_tag  # of the last word whose tag is final
    PreviousTag before_without_user_tags  # the same, in the pass that feeds entity recognition
