# The state of the dictionary matching pass (_dictionary_matching.py).

from hmmtools.decoder.types cimport Text
from hmmtools.native.types cimport isize, u32p, u64p, u8, u8p

cdef struct Matches:  # the occurrences of trie entries in a text, ordered by length
    u64p items  # each is (1 + trie node) << 32 | start
    u32p ends  # by length: the end, in `items`, of the matches of that length
    isize max_length
    u64p cursors  # scratch array, with one item for each character

cdef struct CandidateSpan:  # a copy of a match and its context, for scoring other boundaries
    Text text
    isize origin  # its index in the original text
    isize size
    u8[280] boundaries  # MAX_ENTRY_LENGTH, plus the context
    u8[280] constraints

cdef struct DictionaryState:  # allocated only if there are entries; arrays are by character index
    Matches boundary_matches  # those that start at a boundary
    Matches inner_matches  # those that start inside a word
    u8p start_mask  # 1 where a match may start
    u8p length_masks  # a bit for each length, below 8, of a word entry that starts here
    u8p deferred_lengths  # the length of a match that was deferred to an overlapping one, or 0
    u8p rule_constraints  # the constraints before the word entries were applied
