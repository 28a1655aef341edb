from hmmtools.native.types cimport f64p
from hmmtools.terms.types cimport Candidate, CandidateFinder, Term

cdef void initialize_term(Term* term, CandidateFinder* finder, Candidate ngram) noexcept nogil
cdef void record_occurrence(Term* term, CandidateFinder* finder, Candidate ngram) noexcept nogil
cdef void compute_features(Term* term, f64p features) noexcept nogil
cdef double score_term(Term* term, f64p weights) noexcept nogil
