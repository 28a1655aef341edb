# C type aliases, compiler intrinsics and access to the memory of Python buffers.

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef int8_t i8
ctypedef int16_t i16
ctypedef int32_t i32
ctypedef uint8_t u8
ctypedef uint16_t u16
ctypedef uint32_t u32
ctypedef uint64_t u64
ctypedef Py_ssize_t isize
ctypedef u8* u8p
ctypedef i8* i8p
ctypedef i16* i16p
ctypedef i32* i32p
ctypedef u16* u16p
ctypedef u32* u32p
ctypedef u64* u64p
ctypedef float* f32p
ctypedef double* f64p

# Element types for arrays, as in declare(u64s[8]). mypy treats u64 as int, and rejects u64[8].
ctypedef i8 i8s
ctypedef u8 u8s
ctypedef i16 i16s
ctypedef i32 i32s
ctypedef u16 u16s
ctypedef u32 u32s
ctypedef u64 u64s
ctypedef isize isizes
ctypedef float floats
ctypedef double doubles
ctypedef u8p u8ps
ctypedef f32p f32ps
ctypedef u64p u64ps

cdef extern from *:
    """
    #if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
    #error "hmmtools needs a little-endian processor"
    #endif
    #include <wchar.h>
    #define find_code_point(p, value, n) ((uint32_t *)wmemchr((const wchar_t *)(p), value, n))
    typedef uint64_t unaligned_u64 __attribute__((aligned(1), may_alias));
    #define scale_to_range(x, n) ((uint64_t)((unsigned __int128)(x) * (n) >> 64))
    #define HASH_MULTIPLIER 0x9E3779B97F4A7C15ULL
    typedef uint32_t unaligned_u32 __attribute__((aligned(1), may_alias));
    #define LOW_BITS 0x0101010101010101ULL
    #define load32(p) (*(const unaligned_u32 *)(p))
    #define load64(p) (*(const unaligned_u64 *)(p))
    #define store64(p, x) (*(unaligned_u64 *)(p) = (x))
    #if __GNUC__ >= 9 || __clang_major__ >= 13
    #define select_pointer(condition, a, b) \
        (__builtin_expect_with_probability(condition, 1, .5) ? a : b)
    #else
    #define select_pointer(condition, a, b) ((condition) ? a : b)
    #endif
    #if defined(__x86_64__)
    #define has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") \
        && __builtin_cpu_supports("bmi2"))
    #else
    #define has_avx2() 0
    #endif
    """
    # 2**64 divided by the golden ratio. Multiplying a key by it mixes the key into the high bits.
    const u64 HASH_MULTIPLIER
    const u64 LOW_BITS  # the lowest bit of each byte
    bint has_avx2() noexcept nogil  # also checks BMI and BMI2, which the AVX2 builds use
    void* select_pointer(bint condition, void* a, void* b) noexcept nogil  # branchless
    u64 scale_to_range(u64 x, u64 n) noexcept nogil  # x * n >> 64, which is below n
    u64 load64(const void* p) noexcept nogil  # at any alignment
    u32 load32(const void* p) noexcept nogil
    void store64(void* p, u64 x) noexcept nogil
    u32p find_code_point(u32p p, u32 value, isize n) noexcept nogil  # first match in p[:n], or NULL
    void prefetch "__builtin_prefetch"(const void* p) noexcept nogil
    bint likely(bint condition) noexcept nogil  # branch hint, defined by Cython
    isize count_ones "__builtin_popcountll"(u64 x) noexcept nogil
    int count_leading_zeros "__builtin_clzll"(u64 x) noexcept nogil
    int count_trailing_zeros "__builtin_ctzll"(u64 x) noexcept nogil

cdef inline u8p get_buffer_pointer(object buffer) except? NULL:
    # Return a pointer to the first byte of `buffer`. It is valid while `buffer` is referenced.
    cdef Py_buffer view
    PyObject_GetBuffer(buffer, &view, PyBUF_SIMPLE)
    PyBuffer_Release(&view)
    return <u8p>view.buf

cdef inline void* retain_buffer(list owned_buffers, object buffer) except? NULL:
    # Append `buffer` to `owned_buffers`, which keeps it alive, and return a pointer to its data.
    owned_buffers.append(buffer)
    return get_buffer_pointer(buffer)

cdef inline bytes copy_bytes(const void* start, isize size):
    return (<const char*>start)[:size]
