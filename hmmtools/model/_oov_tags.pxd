from hmmtools.native.types cimport i32p, isize, u32p
from hmmtools.model.pos_layout cimport PosModel, TagCandidate

cdef void compute_form_costs(PosModel* tagger, u32p form, i32p costs) noexcept nogil
cdef isize predict_oov_tags(
    PosModel* tagger, u32p code_points, isize length, TagCandidate* candidates
) noexcept nogil
