# A SIMD vector of four code points, for _rendering.py; see native/simd128.pxd.

from hmmtools.native.simd128 cimport lanes
from hmmtools.native.types cimport u32p, u64, u8p

cdef extern from *:
    """
    typedef int32_t code_point_quad __attribute__((vector_size(16), aligned(4), may_alias));
    #define load_code_points(p) (*(const code_point_quad *)(p))
    #define join_lane_pairs(v) ((u64x2)(v) & 0xFFFFFF | (u64x2)(v) >> 32 << 24)
    #define store_three_byte_lanes(p, v) \
        (store64(p, join_lane_pairs(v)[0]), store64((p) + 6, join_lane_pairs(v)[1]))
    #define has_other_size(v) ((v) >> 11 == 0 | (v) >> 16 > 0 | (v) >> 11 == 0xD800 >> 11)
    #if defined(__SSE2__)
    #define count_three_byte_lanes(v) __builtin_ctz(_mm_movemask_ps((__m128)has_other_size(v)) | 16)
    #else
    #define count_zero_lanes(v) ((v)[0] ? 0 : (v)[1] ? 1 : (v)[2] ? 2 : (v)[3] ? 3 : 4)
    #define count_three_byte_lanes(v) count_zero_lanes(has_other_size(v))
    #endif
    """
    ctypedef long long code_point_quad
    code_point_quad load_code_points(u32p p) noexcept nogil
    # Stores the low three bytes of each lane, and overwrites two more bytes.
    void store_three_byte_lanes(u8p p, code_point_quad v) noexcept nogil
    # The number of leading code points whose UTF-8 has three bytes.
    u64 count_three_byte_lanes(code_point_quad v) noexcept nogil
