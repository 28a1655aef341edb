from hmmtools.native.types cimport isize, u32p
from hmmtools.tagging.crf_input_types cimport Character, FeatureExtractor

cdef void init_extractor(
    FeatureExtractor* extractor, isize type_count, isize table_size,
    isize max_length, list[object] owned_buffers
) except *
cdef void extract_features(
    FeatureExtractor* extractor, Character* characters, isize length, u32p offsets
) noexcept nogil
