from hmmtools.terms.types cimport CandidateLister

cdef bytearray make_count_records(
    object owner, bytes data, int output_flags, CandidateLister list_candidates
)
