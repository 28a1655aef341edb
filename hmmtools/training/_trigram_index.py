"""A sorted index of labeled trigrams with their exact characters, at 16 bytes for each.

A record's key holds, from the highest bits: a prefix (two characters and three boundary bits), the
third character and the last boundary bit.
"""

from collections.abc import Iterable, Iterator

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, inline, pointer
from cython.cimports.hmmtools.formats.count_record import KEY_OFFSET, get_key_size, get_record_size
from cython.cimports.hmmtools.io._utf8 import read_chars
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord
from cython.cimports.hmmtools.native.types import (
    copy_bytes, get_buffer_pointer, isize, load64, u32, u32s, u64, u8p,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

from hmmtools.native.memory import allocate_zeros

CODE_BITS = declare(u64, 19)
CODE_MASK = declare(u64, (1 << 19) - 1)
PREFIX_SHIFT = declare(u64, 20)
SECOND_SHIFT = declare(u64, 23)
FIRST_SHIFT = declare(u64, 42)
NO_CHARACTER = declare(u32, 0xD800)  # the code before and after a sentence
# So that a code fits CODE_BITS, planes 14 to 16 take the codes of the unassigned planes 5 to 7.
REMAPPED_START = declare(u32, 0x50000)
REMAPPED_OFFSET = declare(u32, 0x90000)


@cfunc
@inline
@exceptval(check=False)
def encode_code_point(code_point: u32) -> u64:
    return (
        code_point - REMAPPED_OFFSET
        if code_point >= REMAPPED_START + REMAPPED_OFFSET
        else code_point & CODE_MASK
    )


@cfunc
@inline
@exceptval(check=False)
def decode_code_point(code: u64) -> u32:
    code &= CODE_MASK
    return code + REMAPPED_OFFSET if code >= REMAPPED_START else code


@cfunc
@inline
@exceptval(check=False)
def make_prefix(first: u64, second: u64, boundaries: u64) -> u64:
    return (first << CODE_BITS | second) << 3 | boundaries


def make_index_records(records: bytes) -> bytes:
    """Return a sortable index record for each packed count record of a trigram."""
    buffer = bytearray(2 * len(records) + cython.sizeof(KeyValueRecord))
    output = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
    record = get_buffer_pointer(records)
    end = record + len(records)
    code_points = declare(u32s[3])
    while record < end:
        labels = record + KEY_OFFSET
        is_first: bint = labels[0] == ord("^")
        code_points[0] = code_points[2] = NO_CHARACTER
        text = labels + 4
        text_end = labels + get_key_size(record)
        read_chars(address(text), text_end, code_points + is_first, 3 - is_first, False)
        boundaries: u64 = 4 * (labels[0] not in b"MEme")
        boundaries |= 2 * (labels[1] not in b"MEme") | (labels[1] not in b"BMbm")
        prefix = make_prefix(
            encode_code_point(code_points[0]), encode_code_point(code_points[1]), boundaries
        )
        suffix: u64 = encode_code_point(code_points[2]) << 1 | (labels[2] not in b"BMbm")
        output[0].key = prefix << PREFIX_SHIFT | suffix
        output[0].value = load64(record)
        output += 1
        record += get_record_size(record)
    return copy_bytes(get_buffer_pointer(buffer), cast(u8p, output) - get_buffer_pointer(buffer))


def iterate_word_ngrams(chunks: Iterable[bytes]) -> Iterator[tuple[str, bool, bool]]:
    """Yield the words of two characters and the trigrams inside words, from sorted records.

    Each comes with whether it starts a word, and whether it ends one.
    """
    previous_prefix: u64 = 0
    for chunk in chunks:
        for i in range(len(chunk) // cython.sizeof(KeyValueRecord)):
            key: u64 = cast(pointer[KeyValueRecord], get_buffer_pointer(chunk))[i].key
            boundaries: u64 = key >> PREFIX_SHIFT & 7
            if boundaries & 3 == 0 or (boundaries == 5 and key >> PREFIX_SHIFT != previous_prefix):
                bigram = chr(decode_code_point(key >> FIRST_SHIFT))
                bigram += chr(decode_code_point(key >> SECOND_SHIFT))
                if boundaries == 5:
                    yield bigram, True, True
                else:
                    yield (
                        bigram + chr(decode_code_point(key >> 1)),
                        bool(boundaries & 4),
                        bool(key & 1),
                    )
            previous_prefix = key >> PREFIX_SHIFT


@cython.final
@cclass
class TrigramIndex:
    buffer: memoryview
    records: pointer[KeyValueRecord]
    record_count: isize

    def __init__(self, chunks: Iterable[bytes], size: isize) -> None:
        """`chunks` are `size` bytes of the sorted records of `make_index_records`."""
        self.buffer, self.record_count = allocate_zeros(size), size // cython.sizeof(KeyValueRecord)
        self.records = cast(pointer[KeyValueRecord], get_buffer_pointer(self.buffer))
        offset: isize = 0
        for chunk in chunks:
            memcpy(cast(u8p, self.records) + offset, get_buffer_pointer(chunk), len(chunk))
            offset += len(chunk)

    @cfunc
    @exceptval(check=False)
    def has_key(self, high_bits: u64, shift: u64) -> bint:
        """Return whether any record has `key >> shift == high_bits`."""
        low: isize = 0
        high = self.record_count
        while low < high:
            middle = (low + high) // 2
            if self.records[middle].key >> shift < high_bits:
                low = middle + 1
            else:
                high = middle
        return low < self.record_count and self.records[low].key >> shift == high_bits

    def has_inner_boundary(self, ngram: str) -> bool:
        """Return whether these two or three characters were counted with a boundary among them."""
        first, second = encode_code_point(ord(ngram[0])), encode_code_point(ord(ngram[1]))
        boundaries: u64
        for boundaries in range(8):
            prefix = make_prefix(first, second, boundaries)
            if len(ngram) == 2:
                if boundaries & 2 and self.has_key(prefix, PREFIX_SHIFT):
                    return True
            elif boundaries & 3 and self.has_key(
                prefix << CODE_BITS | encode_code_point(ord(ngram[2])), 1
            ):
                return True
        return False
