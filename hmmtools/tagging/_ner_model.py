"""Binds the named-entity tables to a NerModel struct, and exposes its features for training."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
from cython import cast, cclass, cfunc, declare, pointer, void
from cython.cimports.hmmtools.model._pos_lexicon import bind_record_table
from cython.cimports.hmmtools.model.pos_layout import PosModel, compute_word_key, extract_form
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, i16p, i8p, isize, isizes, retain_buffer, u32p, u32s, u64s, u8p, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._ner_viterbi import set_transition_costs
from cython.cimports.hmmtools.tagging.ner_types import (
    MAX_FEATURE_LENGTH, NER_TAG_CAPACITY, ORTHOGRAPHIC_FEATURE_COUNT, SCORE_VECTOR_SIZE,
    TAG_PAIR_VECTOR_COUNT, NerModel, write_orthographic_keys,
)  # fmt: skip

from hmmtools.model._pos_lexicon import PosLexicon
from hmmtools.native.memory import allocate_zeros

if TYPE_CHECKING:
    from hmmtools.model.ner_tables import NerTables

# Ten blocks of single-tag features, and two tables of tag bigrams; see find_context_features.
CONTEXT_VECTOR_COUNT = (10 + 2 * NER_TAG_CAPACITY) * NER_TAG_CAPACITY
CONTEXT_FEATURE_COUNT = declare(isize, 8)
LENGTH_FEATURE = declare(isize, 5)
# By context feature: the position, among the five tags, of a pair of tags that determines it.
TAG_PAIR_POSITIONS = declare(isizes[8], [0, 1, 1, 2, 3, -1, 1, 2])


@cfunc
def find_context_features(tags: u8p, length: isize, features: pointer[isize]) -> void:
    """Write the context feature indices of a word of `length`, in the middle of five `tags`.

    The features are the five tags, the word's tag with its length, and two tag bigrams.
    """
    stride: isize = NER_TAG_CAPACITY
    features[0] = tags[0] * (tags[1] != 0)  # the tag 0 is a sentence boundary
    features[1] = stride + tags[1]
    features[2] = 2 * stride + tags[2]
    features[3] = 3 * stride + tags[3]
    features[4] = 4 * stride + tags[4] * (tags[3] != 0)
    features[LENGTH_FEATURE] = (4 + min(length, MAX_FEATURE_LENGTH)) * stride + tags[2]
    features[6] = (10 + tags[1]) * stride + tags[2]
    features[7] = (10 + stride + tags[2]) * stride + tags[3]


@cfunc
def add_context_vector(sums: i16p, sum_index: isize, contexts: i8p, feature: isize) -> void:
    for label in range(SCORE_VECTOR_SIZE):
        sums[SCORE_VECTOR_SIZE * sum_index + label] += contexts[SCORE_VECTOR_SIZE * feature + label]


@cfunc
def sum_context_vectors(model: pointer[NerModel], contexts: i8p) -> void:
    """Add the vector of each context feature to `tag_pair_scores` or `length_scores`."""
    tags, features = declare(u8s[5], [0] * 5), declare(isizes[8])
    for pair in range(NER_TAG_CAPACITY * NER_TAG_CAPACITY):
        for position in range(TAG_PAIR_VECTOR_COUNT):
            tags[position], tags[position + 1] = pair // NER_TAG_CAPACITY, pair % NER_TAG_CAPACITY
            find_context_features(tags, 1, features)
            index = TAG_PAIR_VECTOR_COUNT * pair + position
            for i in range(CONTEXT_FEATURE_COUNT):
                if TAG_PAIR_POSITIONS[i] == position:
                    add_context_vector(model[0].tag_pair_scores, index, contexts, features[i])
    for index in range(NER_TAG_CAPACITY, (MAX_FEATURE_LENGTH + 1) * NER_TAG_CAPACITY):
        tags[2] = index % NER_TAG_CAPACITY
        find_context_features(tags, index // NER_TAG_CAPACITY, features)
        add_context_vector(model[0].length_scores, index, contexts, features[LENGTH_FEATURE])


@cclass
class NerModelOwner:
    """Owns a NerModel struct, in `buffer`, and the buffers that it points to."""

    buffer = declare(bytearray, visibility="readonly")
    owned_buffers: list[object]

    def __init__(
        self, lexicon: PosLexicon, tables: NerTables, tag_ids: bytes, entity_tag_ids: list[int]
    ) -> None:
        """Bind `tables`, and the character tables of the tagger's `lexicon` for computing keys."""
        self.buffer, self.owned_buffers = bytearray(cython.sizeof(NerModel)), [lexicon]
        model = cast(pointer[NerModel], get_buffer_pointer(self.buffer))
        owned_buffers = self.owned_buffers
        model[0].tagger = cast(pointer[PosModel], get_buffer_pointer(lexicon.buffer))
        model[0].table = bind_record_table(tables.slots, tables.records, owned_buffers)
        row_size = 2 * SCORE_VECTOR_SIZE * NER_TAG_CAPACITY  # bytes of a vector for each tag
        pair_scores = allocate_zeros(row_size * NER_TAG_CAPACITY * TAG_PAIR_VECTOR_COUNT)
        length_scores = allocate_zeros(row_size * (MAX_FEATURE_LENGTH + 1))
        model[0].tag_pair_scores = cast(i16p, retain_buffer(owned_buffers, pair_scores))
        model[0].length_scores = cast(i16p, retain_buffer(owned_buffers, length_scores))
        sum_context_vectors(model, cast(i8p, get_buffer_pointer(tables.contexts)))
        set_transition_costs(model, cast(i8p, get_buffer_pointer(tables.transitions)))
        model[0].tag_ids = cast(u8p, retain_buffer(owned_buffers, tag_ids))
        for i in range(4):
            model[0].entity_tag_ids[i] = entity_tag_ids[i]


def compute_word_features(lexicon: PosLexicon, word: str) -> list[int]:
    """Return the word's key, and then those of its orthographic features (0 for a missing one)."""
    table, form = cast(pointer[PosModel], get_buffer_pointer(lexicon.buffer)), declare(u32s[5])
    code_points = (word + "   ").encode("utf-32-le")
    extract_form(table, cast(u32p, get_buffer_pointer(code_points)), len(word), form)
    word_key = compute_word_key(table, cast(u32p, get_buffer_pointer(code_points)), len(word))
    keys = declare(u64s[8])
    write_orthographic_keys(form, keys)
    return [word_key] + [keys[i] for i in range(ORTHOGRAPHIC_FEATURE_COUNT)]


def compute_context_features(tags: bytes, length: int) -> list[int]:
    """Return the context feature indices of a word of `length`, in the middle of five `tags`."""
    features = declare(isizes[8])
    find_context_features(get_buffer_pointer(tags), length, features)
    return [features[i] for i in range(CONTEXT_FEATURE_COUNT)]
