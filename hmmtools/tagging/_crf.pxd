from hmmtools.native.types cimport f64p, isize, u8p
from hmmtools.tagging.entity_pass cimport Entity
from hmmtools.tagging.crf_types cimport CrfLattice

cdef void compute_marginals(
    CrfLattice* lattice, isize length, f64p transition_counts
) noexcept nogil
cdef float compute_entity_probability(CrfLattice* lattice, Entity entity) noexcept nogil
cdef void init_lattice(
    CrfLattice* lattice, isize type_count, isize max_length, list[object] owned_buffers
) except *
cdef u8p allocate_array(list[object] owned_buffers, isize size) except? NULL
