"""Converts count records of tagged words to sortable records, and reads those back by word.

A sortable record's value is a count. Its key holds, from the highest bits: the word's key, the
field number (3 bits), and 21 bits of payload. The payload is one component of the word's form, or
the word's tag and a neighbor's tag.
"""

from collections.abc import Iterable, Iterator

import cython
from cython import address, cast, cfunc, declare, pointer
from cython.cimports.hmmtools.formats.count_record import KEY_OFFSET, get_key_size, get_record_size
from cython.cimports.hmmtools.io._utf8 import read_chars, split_line
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord
from cython.cimports.hmmtools.model.pos_layout import (
    FORM_SIZE, TAG_CAPACITY, PosModel, compute_word_key, extract_form,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    copy_bytes, get_buffer_pointer, load64, u32s, u64, u8p, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import LF, Field, Fields
from cython.cimports.libc.string import memcpy, memset

from hmmtools.errors import LineError
from hmmtools.model._pos_lexicon import PosLexicon

# Field numbers. Those below FORM_SIZE are the components of the form.
PREVIOUS_TAG_FIELD = declare(u64, 5)
NEXT_TAG_FIELD = declare(u64, 6)

NeighborCounts = dict[int, dict[int, int]]  # counts by the word's tag, then by the neighbor's tag


@cfunc
def get_tag_id(field: Field, tag_ids: dict[bytes, int]) -> u64:
    """Return the id of the tag in `field`, and add it to `tag_ids` if it is new."""
    name = copy_bytes(field.start, field.size)
    if name not in tag_ids:
        if len(tag_ids) > TAG_CAPACITY:  # including ^ and $
            raise LineError(None, f"over {TAG_CAPACITY - 1} tags; are words and tags swapped?")
        tag_ids[name] = len(tag_ids) - 1
    return tag_ids[name]


def make_word_records(records: bytes, lexicon: PosLexicon, tag_ids: dict[bytes, int]) -> bytes:
    """Return the sortable records for the packed count `records` of tagged words.

    `tag_ids` initially maps ^ and $ to 0, and receives an id for each new tag.
    """
    tagger = cast(pointer[PosModel], get_buffer_pointer(lexicon.buffer))
    buffer = bytearray(len(records) // 16 * (FORM_SIZE + 2) * cython.sizeof(KeyValueRecord))
    output = cast(pointer[KeyValueRecord], get_buffer_pointer(buffer))
    record = get_buffer_pointer(records)
    end = record + len(records)
    line, code_points, form = declare(u8s[1200]), declare(u32s[1200]), declare(u32s[5])
    fields = declare(Fields[5])
    memset(code_points, 0, 4 * 1200)
    while record < end:
        memcpy(line, record + KEY_OFFSET, get_key_size(record))
        line[get_key_size(record)] = LF
        cursor: u8p = line
        split_line(address(cursor), fields, 5)
        cursor = fields[4].start
        length = read_chars(address(cursor), cursor + fields[4].size, code_points, 1000, False)
        key = compute_word_key(tagger, code_points, length) << 24
        extract_form(tagger, code_points, length, form)
        for i in range(FORM_SIZE):
            output[i].key, output[i].value = key | i << 21 | form[i], 1
        output += FORM_SIZE
        tag = get_tag_id(fields[2], tag_ids) << 8
        output[0].key = key | PREVIOUS_TAG_FIELD << 21 | tag | get_tag_id(fields[1], tag_ids)
        output[1].key = key | NEXT_TAG_FIELD << 21 | tag | get_tag_id(fields[3], tag_ids)
        output[0].value = output[1].value = load64(record)
        output += 2
        record += get_record_size(record)
    return copy_bytes(get_buffer_pointer(buffer), cast(u8p, output) - get_buffer_pointer(buffer))


def iterate_words(
    chunks: Iterable[bytes], tag_id_map: list[int]
) -> Iterator[tuple[int, list[int], NeighborCounts, NeighborCounts]]:
    """Yield each word's key, its form, and the counts of the previous and of the next tags.

    `chunks` hold sorted records, whose tag ids are translated through `tag_id_map`.
    """
    key: u64 = 0
    form = [0] * FORM_SIZE
    previous_counts: NeighborCounts = {}
    next_counts: NeighborCounts = {}
    for chunk in chunks:
        for i in range(len(chunk) // cython.sizeof(KeyValueRecord)):
            record = cast(pointer[KeyValueRecord], get_buffer_pointer(chunk))[i]
            if record.key >> 24 != key and previous_counts:
                yield key, form, previous_counts, next_counts
                form, previous_counts, next_counts = [0] * FORM_SIZE, {}, {}
            key, field_number = record.key >> 24, record.key >> 21 & 7
            if field_number < FORM_SIZE:
                form[field_number] = record.key & 0x1FFFFF
            else:
                neighbor_counts = (
                    previous_counts if field_number == PREVIOUS_TAG_FIELD else next_counts
                )
                counts = neighbor_counts.setdefault(tag_id_map[record.key >> 8 & 255], {})
                counts[tag_id_map[record.key & 255]] = record.value
    if previous_counts:
        yield key, form, previous_counts, next_counts
