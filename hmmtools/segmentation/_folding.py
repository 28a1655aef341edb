"""Folds words for output: to simplified script, narrow width and lower case.

The result has the length of the word and depends on the word alone, so the same word gives the
same token in every context. The longest entry of the word table applies at each index, from left
to right; a character that no entry covers is mapped by the character table.

The word table is an array of 32-bit integers. It starts with BUCKET_COUNT buckets, indexed by the
low bits of an entry's first character. The high 16 bits of a bucket are the offset, after the
buckets, of a list of entries, longest first and ended by 0. An entry is its length, its code points
and their replacements. The low 16 bits are a filter with a bit for each second character modulo 16.
"""

from __future__ import annotations

from array import array

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, nogil, pointer, void
from cython.cimports.cpython.unicode import (
    PyUnicode_DATA, PyUnicode_FromKindAndData, PyUnicode_KIND, PyUnicode_READ,
)  # fmt: skip
from cython.cimports.hmmtools.decoder.types import DROPPED, TEXT_START, Text, Token, is_whole_word
from cython.cimports.hmmtools.formats.entry_types import MAX_ENTRY_LENGTH, STOP_ENTRY
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, likely, retain_buffer, u16p, u32, u32p, u32s,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._trie import get_entry_flags
from cython.cimports.hmmtools.segmentation.types import DecoderConfig, FoldTable
from cython.cimports.libc.string import memcmp, memcpy

BUCKET_COUNT = declare(u32, 1 << 16)


def pack_word_table(replacements: dict[str, str]) -> array[int]:
    """Return the word table for words and replacements of equal length."""
    buckets: dict[int, list[str]] = {}
    for word in sorted(replacements, key=len, reverse=True):
        if len(word) != len(replacements[word]):
            raise ValueError(
                f"replacements[{word!r}] must have length {len(word)}, got {replacements[word]!r}"
            )
        buckets.setdefault(ord(word[0]) % BUCKET_COUNT, []).append(word)
    table = array("I", bytes(4 * BUCKET_COUNT))
    for bucket, words in buckets.items():
        table[bucket] = (len(table) - BUCKET_COUNT) << 16
        for word in words:
            table[bucket] |= 1 << ord(word[1]) % 16 if len(word) > 1 else 0xFFFF
            table.extend([len(word), *map(ord, word + replacements[word])])
        table.append(0)
    return table


@cfunc
@cython.inline
@nogil
@exceptval(check=False)
def find_entry(word_table: u32p, source: u32p, remaining: isize, min_length: isize) -> u32p:
    """Return the longest entry that is a prefix of `source`, or null. This reads `source[1]`."""
    bucket = word_table[source[0] & (BUCKET_COUNT - 1)]
    if likely(not bucket >> (source[1] & 15) & 1):
        return cython.NULL
    entry = word_table + BUCKET_COUNT + (bucket >> 16)
    length: isize
    while (length := entry[0]) >= min_length:
        if length <= remaining and entry[length] == source[length - 1]:
            if not memcmp(entry + 1, source, 4 * length):
                return entry
        entry += 1 + 2 * length
    return cython.NULL


@cfunc
@nogil
@exceptval(check=False)
def fold_code_points(
    table: FoldTable, source: u32p, length: isize, is_complete: bint, output: u32p
) -> void:
    """Write the folded word to `output`, which must not overlap `source`.

    An entry of one character matches only a word of one character. A word longer than
    MAX_ENTRY_LENGTH may arrive in parts (not `is_complete`), so only the character table applies.
    """
    for i in range(length):
        output[i] = source[i] + table.characters[source[i]]
    if not is_complete or length > MAX_ENTRY_LENGTH:
        return
    min_length: isize = min(length, 2)
    start: isize = 0
    while start < length and start + min_length <= length:
        entry = find_entry(table.words, source + start, length - start, min_length)
        if entry:
            memcpy(output + start, entry + 1 + entry[0], 4 * entry[0])
            start += entry[0]
        else:
            start += 1


@cfunc
@nogil
@exceptval(check=False)
def fold_characters(
    table: FoldTable, source: u32p, length: isize, output: u32p, next_entry_starts: u16p
) -> void:
    """Fold a whole text by the character table, and find where the word table could apply.

    `next_entry_starts[i]` is set to the first index from `i` at which an entry matches, or to
    `length`. A word that ends at or before that index needs no further folding.
    """
    entry_start = length
    for i in range(length - 1, -1, -1):
        output[i] = source[i] + table.characters[source[i]]
        if find_entry(table.words, source + i, length - i, 1):
            entry_start = i
        next_entry_starts[i] = entry_start


@cfunc
@nogil
@exceptval(check=False)
def fold_text(table: FoldTable, text: pointer[Text], end: isize, output: u32p) -> u32:
    """Fold each word before `end`, in a text without ignorables. Return the OR of the results."""
    source, boundaries = text[0].source, text[0].boundaries
    next_entry_starts = cast(u16p, text[0].backpointers)  # unused after decoding
    fold_characters(table, source, end, output, next_entry_starts)
    stop: isize = TEXT_START
    while stop < end and next_entry_starts[stop] < end:
        start: isize = next_entry_starts[stop]
        stop = start + 1
        while start > TEXT_START and not boundaries[start]:
            start -= 1
        while stop < end and not boundaries[stop]:
            stop += 1
        is_complete: bint = boundaries[start] and boundaries[stop]
        fold_code_points(table, source + start, stop - start, is_complete, output + start)
    code_point_bits: u32 = 0
    for i in range(TEXT_START, end):
        code_point_bits |= output[i]
    return code_point_bits


@cfunc
def fold_string(table: FoldTable, word: str) -> str:
    """Return the folded word; the same object if folding does not change it."""
    length: isize = len(word)
    stack_buffer = declare(u32s[512])
    heap_buffer = bytearray(8 * length) if length > MAX_ENTRY_LENGTH else None
    source = cast(u32p, stack_buffer)
    if heap_buffer is not None:
        source = cast(u32p, get_buffer_pointer(heap_buffer))
    output = source + length
    unicode_kind, data = PyUnicode_KIND(word), PyUnicode_DATA(word)
    for i in range(length):
        source[i] = PyUnicode_READ(unicode_kind, data, i)
    fold_code_points(table, source, length, True, output)
    if not memcmp(source, output, 4 * length):
        return word
    return PyUnicode_FromKindAndData(4, output, length)


@cfunc
@nogil
@exceptval(check=False)
def mark_folded_stop_words(
    config: pointer[DecoderConfig], code_points: u32p, tokens: pointer[Token], count: isize
) -> void:
    """Flag as DROPPED each token whose folded form is among the folded stop words of `config`."""
    folded, stop_words = declare(u32s[256]), address(config[0].stop_words)
    for k in range(count):
        length: isize = tokens[k].stop - tokens[k].start
        if is_whole_word(tokens[k]) and length <= stop_words[0].max_length:
            fold_code_points(config[0].folds, code_points + tokens[k].start, length, True, folded)
            if get_entry_flags(stop_words, folded, length) & STOP_ENTRY:
                tokens[k].flags |= DROPPED


@cython.final
@cclass
class OutputFolding:
    """Owns a FoldTable and the buffers that it points to."""

    buffer = declare(bytearray, visibility="readonly")
    table: pointer[FoldTable]
    owned_buffers: list[object]

    def __init__(self, characters: memoryview, replacements: dict[str, str]) -> None:
        """`characters` has an offset for each code point; `replacements` maps words to folds."""
        self.buffer, self.owned_buffers = bytearray(cython.sizeof(FoldTable)), []
        self.table = cast(pointer[FoldTable], get_buffer_pointer(self.buffer))
        self.table[0].characters = cast(u32p, retain_buffer(self.owned_buffers, characters))
        word_table = pack_word_table(replacements)
        self.table[0].words = cast(u32p, retain_buffer(self.owned_buffers, word_table))

    def fold_word(self, word: str) -> str:
        return fold_string(self.table[0], word)
