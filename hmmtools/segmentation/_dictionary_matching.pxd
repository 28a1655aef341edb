from hmmtools.decoder.types cimport Text
from hmmtools.native.types cimport isize
from hmmtools.segmentation.dictionary_types cimport DictionaryState
from hmmtools.segmentation.types cimport DecoderConfig, Trie

cdef void apply_split_entries(
    DictionaryState* state, Trie* trie, Text* text, isize end
) noexcept nogil
cdef void apply_word_entries(
    DictionaryState* state, DecoderConfig* config, Text* text, isize end
) noexcept nogil
