# The constants and vectors of the entity decoder. Viterbi holds the 13 labels in two vectors. The
# digits are the entity types, and a dash is an unused lane:
#
#     label order     O  B1 M1 E1 S1 B2 M2 E2   S2 B3 M3 E3 S3 -  -  -
#     initial         O  B1 S1 B2 S2 B3 S3 -    the even pairs of lanes
#     continuing      M1 E1 M2 E2 M3 E3 -  -    the odd pairs

from hmmtools.native.simd128 cimport lanes

# A lane of path costs is 16 * cost + previous label, so a minimum also gives the backpointer.
cdef enum:
    MAX_RELATIVE_COST = 400  # costs are clamped to this much above the best
    FORBIDDEN_LABEL_COST = 900  # exceeds MAX_RELATIVE_COST plus any transition cost
    FORBIDDEN_PENALTY = 12000  # exceeds any difference between the scores of two labels

cdef extern from *:
    """
    typedef uint32_t lane_pairs __attribute__((vector_size(16)));
    #define shuffle_pairs(a, b, ...) ((lanes)shuffle_vectors(lane_pairs, a, b, __VA_ARGS__))
    #define fill_lanes(n) ((lanes){n, n, n, n, n, n, n, n})
    #define select_initial(low, high) shuffle_pairs(low, high, 0, 2, 4, 6)
    #define select_continuing(low, high) shuffle_pairs(low, high, 1, 3, 5, 7)
    #define select_low_labels(initial, continuing) shuffle_pairs(initial, continuing, 0, 4, 1, 5)
    #define select_high_labels(initial, continuing) shuffle_pairs(initial, continuing, 2, 6, 3, 7)
    #define duplicate_even_lanes(v) shuffle_vectors(lanes, v, v, 0, 0, 2, 2, 4, 4, 6, 6)
    #define duplicate_odd_lanes(v) shuffle_vectors(lanes, v, v, 1, 1, 3, 3, 5, 5, 7, 7)
    #define repeat_pair(v, i) shuffle_pairs(v, v, i, i, i, i)
    #define get_first_lane(v) ((v)[0])
    #define swap_halves(v) shuffle_pairs(v, v, 2, 3, 0, 1)
    #define swap_pairs(v) shuffle_pairs(v, v, 1, 0, 3, 2)
    #define swap_lanes(v) shuffle_vectors(lanes, v, v, 1, 0, 3, 2, 5, 4, 7, 6)
    typedef int16_t score_vector __attribute__((vector_size(32), aligned(2), may_alias));
    #define load_scores(p) (*(const score_vector *)(p))
    #define store_scores(p, v) (*(score_vector *)(p) = (v))
    #if defined(__AVX2__)
    #include <immintrin.h>
    #define widen_scores(p) ((score_vector)_mm256_cvtepi8_epi16((__m128i)load_lanes(p)))
    #else
    typedef int8_t i8x16 __attribute__((vector_size(16)));
    #define widen_scores(p) __builtin_convertvector((i8x16)load_lanes(p), score_vector)
    #endif
    """
    ctypedef long long score_vector  # 16 signed lanes, in label order
    score_vector load_scores(const void* p) noexcept nogil
    void store_scores(void* p, score_vector v) noexcept nogil
    score_vector widen_scores(const void* p) noexcept nogil  # sign-extends 16 bytes to lanes
    lanes fill_lanes(int n) noexcept nogil
    lanes select_initial(lanes low, lanes high) noexcept nogil  # from the halves in label order
    lanes select_continuing(lanes low, lanes high) noexcept nogil
    lanes select_low_labels(lanes initial, lanes continuing) noexcept nogil  # the inverse
    lanes select_high_labels(lanes initial, lanes continuing) noexcept nogil
    lanes duplicate_even_lanes(lanes v) noexcept nogil  # lanes 0 0 2 2 4 4 6 6
    lanes duplicate_odd_lanes(lanes v) noexcept nogil  # lanes 1 1 3 3 5 5 7 7
    lanes repeat_pair(lanes v, int i) noexcept nogil  # lanes 2i and 2i + 1, four times
    lanes swap_halves(lanes v) noexcept nogil  # lanes 4 5 6 7 0 1 2 3
    lanes swap_pairs(lanes v) noexcept nogil  # lanes 2 3 0 1 6 7 4 5
    lanes swap_lanes(lanes v) noexcept nogil  # lanes 1 0 3 2 5 4 7 6
    int get_first_lane(lanes v) noexcept nogil

cdef struct LabelLanes:  # a 16-bit value for each label
    lanes initial  # for the labels that do not continue an entity
    lanes continuing
