# A linear-chain CRF over BMES labels, with hashed features.
#
# A label is OUTSIDE, or GROUP_SIZE * type_id + its BMES position, with type_id counted from 1. A
# feature is the offset of a row of weights in one table, in which rows overlap (the hashing trick).
# A row has a weight for each label. Its first group is shared: it is added to that of every type.
# The score of OUTSIDE is 0.
#
# The BMES structure fixes most transitions, so each type has three transition weights, and time
# is linear in the number of types.

from hmmtools.native.types cimport f32p, f64p, i16p, isize, u8p
from hmmtools.native.simd128 cimport lanes

cdef extern from *:
    """
    typedef float float_group __attribute__((vector_size(16), aligned(4), may_alias));
    #define load_group(p) (*(const float_group *)(p))
    #define store_group(p, v) (*(float_group *)(p) = (v))
    #define sum_group(v) (((v)[0] + (v)[1]) + ((v)[2] + (v)[3]))
    typedef uint32_t lane_pairs __attribute__((vector_size(16)));
    #define shift_pairs(v) ((lanes)((lane_pairs)(v) << 16))
    #define join_pairs(a, b) ((lanes)(((lane_pairs)(a) & 0xFFFF) | ((lane_pairs)(b) & 0xFFFF0000)))
    #define broadcast_pair(v) ((lanes)shuffle_vectors(lane_pairs, v, v, 0, 0, 0, 0))
    #define reverse_pairs(v) ((lanes)shuffle_vectors(lane_pairs, v, v, 3, 2, 1, 0))
    #define rotate_pairs(v) ((lanes)shuffle_vectors(lane_pairs, v, v, 1, 2, 3, 0))
    #define get_second_lane(v) ((short)(v)[1])
    #if defined(__SSE2__)
    #define max_lanes(a, b) ((lanes)_mm_max_epi16((__m128i)(a), (__m128i)(b)))
    #else
    #define max_lanes(a, b) (~min_lanes(~(a), ~(b)))
    #endif
    """
    ctypedef float float_group  # a group; arithmetic works lane by lane
    float_group load_group(const float* p) noexcept nogil
    void store_group(float* p, float_group v) noexcept nogil
    float sum_group(float_group v) noexcept nogil
    # These take eight signed lanes as four pairs.
    lanes shift_pairs(lanes v) noexcept nogil  # the first of each pair becomes its second
    lanes join_pairs(lanes a, lanes b) noexcept nogil  # the firsts of a, with the seconds of b
    lanes broadcast_pair(lanes v) noexcept nogil  # the first pair, four times
    lanes max_lanes(lanes a, lanes b) noexcept nogil
    lanes reverse_pairs(lanes v) noexcept nogil  # pairs 3 2 1 0
    lanes rotate_pairs(lanes v) noexcept nogil  # pairs 1 2 3 0
    short get_second_lane(lanes v) noexcept nogil

cdef enum:
    OUTSIDE = 0
    BEGIN = 0
    MIDDLE = 1
    END = 2
    SINGLE = 3
    GROUP_SIZE = 4
    FEATURE_COUNT = 23  # for each position
    WEIGHT_BIAS = 128  # added to each quantized weight

    # The bits of a position's constraint.
    MAY_START = 1
    MAY_END = 2
    MAY_CONTINUE = 4

    # The transition weights of a type, by their indexes in its group.
    AFTER_ENTITY = 0  # an entity of this type directly follows another
    BEFORE_ENTITY = 1  # another entity directly follows one of this type
    TWO_POSITIONS = 2  # END directly follows BEGIN

cdef struct CrfLattice:  # the arrays of forward-backward
    isize type_count
    f32p transitions  # [type_id][GROUP_SIZE], in nats
    f32p scores  # [position][row_size]: scores in nats, which become marginal probabilities
    f64p forward  # [position][row_size / 2]: see compute_forward
    f64p scales  # [position]: the factor that keeps the next forward values near 1

cdef struct ViterbiBlock:  # 16-bit values for the labels of four types; a pair of lanes is a type
    short[8] even  # BEGIN and END
    short[8] odd  # MIDDLE and SINGLE

cdef struct TransitionBlock:  # each weight of four types, in both lanes of the type's pair
    short[8] after_entity
    short[8] before_entity
    short[8] two_positions
    short[8] ceiling  # minimal for the lanes that are no type

cdef struct CrfDecoder:  # Viterbi over quantized weights
    isize type_count
    u8p weights
    TransitionBlock[17] transitions  # for 64 types and the shared group
    ViterbiBlock* paths  # [position][block]: the score of the best path that ends with each label
    i16p gains  # [position][2]: see advance_viterbi
    float quantization_step
    CrfLattice lattice  # its scores are null unless probabilities are requested

cdef inline isize get_row_size(isize type_count) noexcept nogil:
    return GROUP_SIZE * (type_count + 1)
