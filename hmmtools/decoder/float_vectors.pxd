# SIMD vectors of two doubles and of four floats, for _forward_backward.py. They are declared to
# Cython as scalars, so that + - * compile to lane-wise operations, which round as scalar ones do.

from hmmtools.native.types cimport f32p

cdef extern from *:
    """
    typedef double double_pair __attribute__((vector_size(16)));
    #define make_pair(a, b) ((double_pair){a, b})
    #define get_first(v) ((v)[0])
    #define get_second(v) ((v)[1])
    #define divide_pairs(a, b) ((a) / (b))
    typedef float float_quad __attribute__((vector_size(16), aligned(4)));
    #define load_quad(p) (*(const float_quad *)(p))
    #define store_quad(p, v) (*(float_quad *)(p) = (v))
    #define interleave_low(a, b) ((float_quad){(a)[0], (b)[0], (a)[1], (b)[1]})
    #define interleave_high(a, b) ((float_quad){(a)[2], (b)[2], (a)[3], (b)[3]})
    #if defined(__SSE2__)
    #include <emmintrin.h>
    #define store_as_floats(p, v) _mm_storel_pi((__m64 *)(p), _mm_cvtpd_ps(v))
    #else
    #define store_as_floats(p, v) ((p)[0] = (v)[0], (p)[1] = (v)[1])
    #endif
    """
    ctypedef double double_pair
    double_pair make_pair(double a, double b) noexcept nogil
    double get_first(double_pair v) noexcept nogil
    double get_second(double_pair v) noexcept nogil
    double_pair divide_pairs(double_pair a, double_pair b) noexcept nogil
    void store_as_floats(f32p p, double_pair v) noexcept nogil
    ctypedef float float_quad
    float_quad load_quad(f32p p) noexcept nogil
    void store_quad(f32p p, float_quad v) noexcept nogil
    float_quad interleave_low(float_quad a, float_quad b) noexcept nogil  # a0 b0 a1 b1
    float_quad interleave_high(float_quad a, float_quad b) noexcept nogil  # a2 b2 a3 b3

ctypedef double_pair double_pairs  # the element type for arrays
