# The widest SIMD vectors of the build: 32 bytes with AVX2, otherwise 16. Each iteration of a loop
# that uses them processes U32_LANES code points. The results are the same in both builds.

from hmmtools.native.types cimport isize, u8p

cdef extern from *:
    """
    #if defined(__AVX2__)
    #include <immintrin.h>
    #define U32_LANES 8
    typedef uint32_t u32_vector __attribute__((vector_size(32), aligned(1), may_alias));
    #define load_half(p) _mm_loadu_si128((const __m128i *)(p))
    #define load_halves(a, b) \
        _mm256_inserti128_si256(_mm256_castsi128_si256(load_half(a)), load_half(b), 1)
    #define widen_to_u32(p) \
        ((u32_vector)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)(p))))
    #define load_u24_lanes(p) ((u32_vector)_mm256_shuffle_epi8(load_halves(p, (p) + 12), \
        _mm256_broadcastsi128_si256(_mm_setr_epi32(0x020100, 0x050403, 0x080706, 0x0B0A09))))
    #define count_leading_zero_lanes(v) __builtin_ctz(~_mm256_movemask_ps((__m256)((v) == 0)))
    #else
    #define U32_LANES 4
    typedef uint32_t u32_vector __attribute__((vector_size(16), aligned(1), may_alias));
    #define widen_to_u32(p) ((u32_vector){(p)[0], (p)[1], (p)[2], (p)[3]})
    #define load_u24_lanes(p) \
        ((u32_vector){load32(p), load32((p) + 3), load32((p) + 6), load32((p) + 9)})
    #define count_leading_zero_lanes(v) ((v)[0] ? 0 : (v)[1] ? 1 : (v)[2] ? 2 : (v)[3] ? 3 : 4)
    #endif
    #define compare_equal(v, n) ((u32_vector)((v) == (n)))
    #define store_u32_vector(p, v) (*(u32_vector *)(p) = (v))
    """
    ctypedef long long u32_vector  # U32_LANES lanes of 32 bits
    const isize U32_LANES
    u32_vector widen_to_u32(u8p p) noexcept nogil
    u32_vector load_u24_lanes(u8p p) noexcept nogil  # 3 bytes per lane; the top byte is arbitrary
    u32_vector compare_equal(u32_vector v, int n) noexcept nogil  # all ones where v == n
    isize count_leading_zero_lanes(u32_vector v) noexcept nogil
    void store_u32_vector(void* p, u32_vector v) noexcept nogil
