# The structures that the stages of training pass to each other.

from hmmtools.native.types cimport isize, u16, u32, u64, u8

cdef struct LabeledTrigram:  # a character's two neighbors, and the four boundary bits
    double count
    float prediction_error
    u16 left
    u16 right
    u8 transition_index
    u8 is_dictionary_entry

cdef struct Transition:  # a labeled trigram, as a move from one state to the next
    u64 key
    u32 cumulative_count  # the sum of the counts up to and including this transition
    u32 next_index  # the first transition that can follow, or the transition count if none can

cdef struct MarkovChain:
    Transition* transitions
    isize count
    isize dictionary_start  # the index of the first transition from a word list; those come last
    isize current_index
    u64 seed
