from hmmtools.decoder.types cimport Text, Token
from hmmtools.native.types cimport isize, u32, u32p, u8p
from hmmtools.segmentation.dictionary_types cimport Matches
from hmmtools.segmentation.types cimport Trie

cdef int get_entry_flags(Trie* trie, u32p code_points, isize length) noexcept nogil
cdef u32 get_entry_tag(Trie* trie, u32p code_points, isize length) noexcept nogil
cdef bint has_split_at(Trie* trie, isize node, isize offset) noexcept nogil
cdef void find_matches(
    Trie* trie, Text* text, u8p start_mask, isize end, Matches* matches
) noexcept nogil
cdef void mark_stop_words(Trie* trie, u32p code_points, Token* tokens, isize count) noexcept nogil
