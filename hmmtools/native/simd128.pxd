# 128-bit SIMD vectors, written with the portable vector extensions of GCC and Clang.
# They are declared to Cython as integers, so that + - * & >> compile to lane-wise operations.

from hmmtools.native.types cimport u64

cdef extern from *:
    """
    #include <stdint.h>
    typedef uint16_t lanes __attribute__((vector_size(16), aligned(1), may_alias));
    typedef int16_t i16x8 __attribute__((vector_size(16)));
    typedef uint8_t u8x16 __attribute__((vector_size(16)));
    typedef uint64_t u64x2 __attribute__((vector_size(16)));
    #if defined(__clang__)
    #define shuffle_vectors(type, a, b, ...) \
        __builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__)
    #else
    #define shuffle_vectors(type, a, b, ...) \
        __builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__})
    #endif
    #define load_lanes(p) (*(const lanes *)(p))
    #define store_lanes(p, v) (*(lanes *)(p) = (v))
    #define compare_less(a, b) ((lanes)((i16x8)(a) < (i16x8)(b)))
    #define broadcast_first_lane(v) shuffle_vectors(lanes, v, v, 0, 0, 0, 0, 0, 0, 0, 0)
    #define duplicate_low_lanes(v) shuffle_vectors(lanes, v, v, 0, 0, 1, 1, 2, 2, 3, 3)
    #define duplicate_high_lanes(v) shuffle_vectors(lanes, v, v, 4, 4, 5, 5, 6, 6, 7, 7)
    #if defined(__SSE4_1__)
    #include <smmintrin.h>
    #define widen_bytes(x) ((lanes)_mm_cvtepu8_epi16(_mm_cvtsi64_si128(x)))
    #else
    #define widen_bytes(x) ((lanes)shuffle_vectors(u8x16, ((u64x2){x, 0}), ((u64x2){0, 0}), \
        0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23))
    #endif
    #if defined(__SSE2__)
    #include <emmintrin.h>
    #define min_lanes(a, b) ((lanes)_mm_min_epi16((__m128i)(a), (__m128i)(b)))
    #define add_lanes(a, b) ((lanes)_mm_adds_epi16((__m128i)(a), (__m128i)(b)))
    #define narrow_lanes(v) (((u64x2)_mm_packus_epi16((__m128i)(v), (__m128i)(v)))[0])
    #else
    #define narrow_lanes(v) (((u64x2)shuffle_vectors(u8x16, v, v, \
        0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30))[0])
    #define add_lanes(a, b) ((a) + (b))
    #define min_lanes(a, b) ((b) ^ (((a) ^ (b)) & compare_less(a, b)))
    #endif
    """
    ctypedef long long lanes  # eight unsigned 16-bit lanes
    lanes load_lanes(const void* p) noexcept nogil
    void store_lanes(void* p, lanes v) noexcept nogil
    lanes compare_less(lanes a, lanes b) noexcept nogil  # all ones where a < b (signed)
    lanes min_lanes(lanes a, lanes b) noexcept nogil  # signed
    lanes add_lanes(lanes a, lanes b) noexcept nogil  # a + b, kept from being reassociated
    lanes broadcast_first_lane(lanes v) noexcept nogil  # lanes 0 0 0 0 0 0 0 0
    lanes duplicate_low_lanes(lanes v) noexcept nogil  # lanes 0 0 1 1 2 2 3 3
    lanes duplicate_high_lanes(lanes v) noexcept nogil  # lanes 4 4 5 5 6 6 7 7
    lanes widen_bytes(u64 x) noexcept nogil  # zero-extends each byte to a lane
    u64 narrow_lanes(lanes v) noexcept nogil  # packs each lane, which must be < 256, into a byte
