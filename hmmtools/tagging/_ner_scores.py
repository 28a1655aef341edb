# build: avx2
"""Scores the named-entity labels of each word; see ner_types.pxd.

The score of a word's label is the sum of one score vector each from the previous word, the word
itself and the next word, and the vectors of its context features. A frequent word has a record with
its three vectors. For any other word they are summed from the records of its orthographic features,
such as its last character.
"""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import Token
from cython.cimports.hmmtools.model.pos_layout import (
    MAX_BATCHED_KEYS, extract_form, find_records, prefetch_record, prefetch_slot, verify_record,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    isize, isizes, likely, select_pointer, u32p, u32s, u64p, u64s, u8p, u8ps, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.label_lanes import (
    load_scores, score_vector, store_scores, widen_scores,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.ner_types import (
    ENDS_SENTENCE, MAX_FEATURE_LENGTH, NER_LABEL_COUNT, NER_TAG_CAPACITY,
    ORTHOGRAPHIC_FEATURE_COUNT, TAG_PAIR_VECTOR_COUNT, NerColumn, NerModel, write_orthographic_keys,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.pos_types import PosColumn

NER_RECORD_SIZE = declare(isize, 43)  # bytes: the key and three score vectors
ZERO_RECORD = declare(u8s[48])


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_word_scores(
    model: pointer[NerModel],
    columns: pointer[NerColumn],
    pos_columns: pointer[PosColumn],
    tokens: pointer[Token],
    count: isize,
) -> isize:
    """Set the scores of the words' records and contexts; return how many words lack a record."""
    table, tag_ids = model[0].table, model[0].tag_ids
    for k in range(count):
        prefetch_slot(table, pos_columns[k].key)
    for k in range(count):
        pos_columns[k].record_offset = prefetch_record(table, pos_columns[k].key, NER_RECORD_SIZE)
    tag_pairs = cast(pointer[score_vector], model[0].tag_pair_scores)
    lengths = cast(pointer[score_vector], model[0].length_scores)
    # The partial sums for the words k - 2, k - 1 and k.
    current: score_vector = tag_pairs[0]
    previous: score_vector = current
    second_previous: score_vector = current
    tag: isize = 0
    oov_count: isize = 0
    for k in range(count + 2):
        previous_tag, tag, length = tag, 0, cast(isize, 0)
        record: u8p = ZERO_RECORD
        if likely(k < count and columns[k].constraint != ENDS_SENTENCE):
            tag = tag_ids[tokens[k].tag]
            length = min(tokens[k].stop - tokens[k].start, MAX_FEATURE_LENGTH)
            if found := verify_record(table, pos_columns[k].key, pos_columns[k].record_offset):
                record = found
            else:
                columns[oov_count].oov_index = k
                oov_count += 1
        pair = tag_pairs + TAG_PAIR_VECTOR_COUNT * (NER_TAG_CAPACITY * previous_tag + tag)
        if likely(k >= 2):
            store_scores(columns[k - 2].scores, second_previous + pair[3])
        second_previous = previous + pair[2] + widen_scores(record)
        previous = current + pair[1] + widen_scores(record + NER_LABEL_COUNT)
        previous += lengths[NER_TAG_CAPACITY * length + tag]
        current = pair[0] + widen_scores(record + 2 * NER_LABEL_COUNT)
    return oov_count


@cfunc
@nogil
@exceptval(check=False)
def add_feature_scores(
    model: pointer[NerModel],
    columns: pointer[NerColumn],
    keys: u64p,
    column_indices: pointer[isize],
    count: isize,
) -> void:
    """Add the record of each of `count` orthographic features to the columns around its word."""
    records = declare(u8ps[64])
    find_records(model[0].table, keys, count, records)
    for i in range(count):
        record = cast(u8p, select_pointer(records[i] != cython.NULL, records[i], ZERO_RECORD))
        for position in range(3):
            scores = columns[column_indices[i] + position - 1].scores + 0
            vector = widen_scores(record + NER_LABEL_COUNT * position)
            store_scores(scores, load_scores(scores) + vector)


@cfunc
@inline
@nogil
@exceptval(check=False)
def add_oov_scores(
    model: pointer[NerModel],
    columns: pointer[NerColumn],
    code_points: u32p,
    tokens: pointer[Token],
    oov_count: isize,
) -> void:
    """Add, in batches, the orthographic features of the words that `write_word_scores` listed."""
    keys, column_indices, form = declare(u64s[64]), declare(isizes[64]), declare(u32s[5])
    word_keys = declare(u64s[8])
    key_count: isize = 0
    for i in range(oov_count):
        k: isize = columns[i].oov_index
        length = tokens[k].stop - tokens[k].start
        extract_form(model[0].tagger, code_points + tokens[k].start, length, form)
        write_orthographic_keys(form, word_keys)
        for feature in range(ORTHOGRAPHIC_FEATURE_COUNT):
            keys[key_count], column_indices[key_count] = word_keys[feature], k
            key_count += keys[key_count] != 0
        if key_count > MAX_BATCHED_KEYS - ORTHOGRAPHIC_FEATURE_COUNT or i + 1 == oov_count:
            add_feature_scores(model, columns, keys, column_indices, key_count)
            key_count = 0


@cfunc
@nogil
@exceptval(check=False)
def score_entity_labels(
    model: pointer[NerModel],
    columns: pointer[NerColumn],
    pos_columns: pointer[PosColumn],
    code_points: u32p,
    tokens: pointer[Token],
    count: isize,
) -> void:
    """Set the scores of `count` columns, which are between two sentence boundaries."""
    oov_count = write_word_scores(model, columns, pos_columns, tokens, count)
    add_oov_scores(model, columns, code_points, tokens, oov_count)
