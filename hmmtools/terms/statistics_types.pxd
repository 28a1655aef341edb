# The statistics of a candidate term, new word or entity, over all its occurrences in a text.
#
# Threads update them under `lock`. Each `earliest` field is for `update_earliest` in spinlock.pxd:
# the first occurrence supplies the surface form, whatever the order in which the threads run.

from hmmtools.native.types cimport isize, u32, u64, u8
from hmmtools.terms.branching_entropy cimport NeighborCounts
from hmmtools.terms.types cimport Term

cdef enum:
    MAX_NEW_WORD_LENGTH = 8  # characters
    ENTITY_TYPE_COUNT = 3

cdef struct RankedCandidate:  # in the selection after the first pass
    double score
    u64 key
    double log_ratio

cdef struct TermStatistics:
    u8 lock
    u64 earliest
    Term term
    NeighborCounts[2] neighbors  # before and after

cdef struct NewWordStatistics:
    u8 lock
    u64 earliest
    u64 earliest_aligned
    u64 count
    u64 whole_count  # occurrences that the model segmented as one word
    u64 aligned_count  # occurrences with a word boundary at both ends
    u64 overlap_count  # occurrences with an end inside a common word
    u64 probability_sum  # of the model's probability that it is one word, in millionths
    NeighborCounts[2] neighbors  # before and after
    u8 word_count  # this and the edge (first and last) words are of the first aligned occurrence
    u64[2] edge_hashes
    u8[2] edge_lengths
    u8[2] edge_surprisals
    u8[2] edge_coarse_tags
    isize length
    u32[8] surface

cdef struct EntityStatistics:
    u8 lock
    u64 earliest
    u64 count
    u64[ENTITY_TYPE_COUNT] tag_counts
    double[ENTITY_TYPE_COUNT] log_odds_sums
    isize length
    u32[24] surface
