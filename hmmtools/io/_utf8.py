# build: avx2
"""Decodes UTF-8, normalizes line ends, splits lines into fields and writes decimal numbers."""

from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.native.simd256 import (
    U32_LANES, compare_equal, count_leading_zero_lanes, load_u24_lanes, store_u32_vector,
    widen_to_u32,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    LOW_BITS, copy_bytes, count_trailing_zeros, get_buffer_pointer, isize, likely, load64, u32,
    u32p, u32s, u64, u8, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    ASCII_SPACE, BOM, CR, LF, SURROGATE_ESCAPE, Field, is_space, read_char,
)  # fmt: skip
from cython.cimports.libc.string import memchr, memcmp, memcpy


@cfunc
@inline
@nogil
@exceptval(check=False)
def read_three_byte_chars(p: u8p, code_points: u32p) -> isize:
    """Decode up to U32_LANES three-byte characters, such as Han, and return their number."""
    encoded = load_u24_lanes(p)
    decoded = (encoded & 0x0F) << 12 | encoded >> 2 & 0xFC0 | encoded >> 16 & 0x3F
    store_u32_vector(code_points, decoded)
    overlong = compare_equal(decoded >> 11, 0)
    surrogate = compare_equal(decoded >> 11, 0xD800 >> 11)
    invalid = (encoded & 0xC0C0F0 ^ 0x8080E0) | overlong | surrogate
    return count_leading_zero_lanes(invalid)


@cfunc
@nogil
@exceptval(check=False)
def read_chars(
    source: pointer[u8p], end: u8p, code_points: u32p, capacity: isize, escape_invalid: bint
) -> isize:
    """Decode up to `capacity` characters, advance `source` past them, and return their number.

    An invalid byte becomes a surrogate if `escape_invalid` is true; otherwise decoding stops there.
    """
    p = source[0]
    count: isize = 0
    while count < capacity and p < end:
        while capacity - count >= U32_LANES and end - p >= 32 and p[0] >> 4 == 0xE:
            run_length = read_three_byte_chars(p, code_points + count)
            if not likely(run_length == U32_LANES):
                count, p = count + run_length, p + 3 * run_length
                break
            count, p = count + U32_LANES, p + 3 * U32_LANES
        while capacity - count > 8 and end - p > 8 and p[0] < 0x80:
            for i in range(8 // U32_LANES):
                offset: isize = U32_LANES * i
                store_u32_vector(code_points + count + offset, widen_to_u32(p + offset))
            if high_bits := load64(p) & LOW_BITS * 0x80:
                ascii_count: isize = count_trailing_zeros(high_bits) >> 3
                count, p = count + ascii_count, p + ascii_count
                break
            count, p = count + 8, p + 8
        if count == capacity or p == end:
            break
        size = read_char(p, end, code_points + count)
        if not size:
            if not escape_invalid:
                break
            code_points[count] = SURROGATE_ESCAPE + p[0]
            size = 1
        p += size
        count += 1
    source[0] = p
    return count


def find_invalid_byte(data: bytes) -> int:
    """Return the offset of the first byte that is not valid UTF-8, or -1. Releases the GIL."""
    p, code_points = get_buffer_pointer(data), declare(u32s[512])
    end = p + len(data)
    with nogil:
        while read_chars(address(p), end, code_points, 512, False):
            pass
    return p - get_buffer_pointer(data) if p < end else -1


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_space_size(p: u8p) -> isize:
    """Return the size of the whitespace or byte-order mark at `p` in valid UTF-8, or 0."""
    code_point: u32 = 0
    if p[0] > ASCII_SPACE and p[0] != 0xC2 and not 0xE1 <= p[0] <= 0xE3 and p[0] != 0xEF:
        return 0
    size = read_char(p, p + 3, address(code_point))
    return size if is_space(code_point) or code_point == BOM else 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def read_field(p: u8p, field: pointer[Field]) -> u8p:
    """Store the next whitespace-separated field in `field`, and return a pointer to its end.

    The line must be valid UTF-8 and end in LF. The field's size is 0 if the line has no more.
    """
    while p[0] != LF and (size := get_space_size(p)):
        p += size
    field[0].start = p
    while not get_space_size(p):
        p += 1
    field[0].size = p - field[0].start
    return p


@cfunc
@nogil
@exceptval(check=False)
def split_line(source: pointer[u8p], fields: pointer[Field], capacity: isize) -> isize:
    """Advance `source` by one line, and return its field count. Store up to `capacity` fields."""
    discarded_field = declare(Field)
    p = source[0]
    count: isize = 0
    while p[0] != LF:
        field = fields + count if count < capacity else address(discarded_field)
        p = read_field(p, field)
        count += field[0].size > 0
    source[0] = p + 1
    return count


@cfunc
@nogil
@exceptval(check=False)
def count_field_characters(field: Field) -> isize:
    count: isize = 0
    for i in range(field.size):
        count += field.start[i] & 0xC0 != 0x80
    return count


@cfunc
@nogil
@exceptval(check=False)
def write_number(output: u8p, number: u64) -> u8p:
    """Write `number` in decimal, and return a pointer past its last digit."""
    size: isize = 1
    remaining = number
    while remaining >= 10:
        remaining //= 10
        size += 1
    for i in range(size - 1, -1, -1):
        output[i] = ord("0") + number % 10
        number //= 10
    return output + size


@cfunc
@nogil
@exceptval(check=False)
def count_line_ends(p: u8p, size: isize, needs_cleanup: u8p) -> isize:
    """Return the number of LFs. Set `needs_cleanup` if there is a CR or a possible BOM.

    The inner loop has no branches and an 8-bit counter, so that the compiler vectorizes it.
    """
    total: isize = 0
    flags: u8 = 0
    start: isize
    for start in range(0, size, 240):
        partial_total: u8 = 0
        for i in range(start, min(start + 240, size)):
            partial_total += p[i] == LF
            flags |= (p[i] == CR) | (p[i] == 0xEF) & (p[i + 1] == 0xBB)  # p[size] is a NUL
        total += partial_total
    needs_cleanup[0] = flags
    return total


def normalize_lines(data: bytes, starts_line: bint) -> tuple[bytes, int]:
    """Remove the CR of each CRLF, and byte-order marks at the start of a line.

    Return the new text and its number of LFs. `starts_line` is whether `data` starts a line.
    """
    p: u8p = get_buffer_pointer(data)
    size: isize = len(data)
    needs_cleanup: u8 = 0
    with nogil:
        line_count = count_line_ends(p, size, address(needs_cleanup))
    if not needs_cleanup:
        return data, line_count
    output_buffer = bytearray(size)
    output_start = get_buffer_pointer(output_buffer)
    output, end = output_start, p + size
    with nogil:
        while p < end:
            while starts_line and end - p >= 3 and not memcmp(p, b"\xef\xbb\xbf", 3):
                p += 3
            starts_line = True
            line_end = cast(u8p, memchr(p, LF, end - p))
            size = line_end - p - (line_end > p and line_end[-1] == CR) if line_end else end - p
            memcpy(output, p, size)
            output += size
            if not line_end:
                break
            output[0] = LF
            output += 1
            p = line_end + 1
    return copy_bytes(output_start, output - output_start), line_count
