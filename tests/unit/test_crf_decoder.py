"""The entity CRF: its decoders against enumeration of all labellings, and its features."""

import io
import json
import math
import random
import struct
import zlib

import pytest

from hmmtools.model.crf_tables import (
    FEATURE_VERSION,
    MIN_TABLE_SIZE,
    CrfTables,
    pack_entity_sections,
)
from hmmtools.model.model_file import Model
from hmmtools.ner.writer_factory import create_plain_state, create_writer
from hmmtools.segmentation.model import SegmentationModel, load_built_in_model
from hmmtools.tagging._crf_features import SequenceFeaturizer

FEATURE_COUNT, STEP = 23, 0.01


def enumerate_labellings(text, start, type_ids):
    """Yield each list of (start, end, type_id) in which no entity has a space at an end."""
    if start == len(text):
        yield []
        return
    yield from enumerate_labellings(text, start + 1, type_ids)
    for end in range(start + 1, len(text) + 1):
        if " " not in (text[start], text[end - 1]):
            for rest in enumerate_labellings(text, end, type_ids):
                yield from ([(start, end, type_id), *rest] for type_id in type_ids)


def score_labelling(entities, position_weights, transitions):
    begin, middle, end, single = (2 * FEATURE_COUNT * weight for weight in position_weights)
    score = 0
    for index, (first, last, type_id) in enumerate(entities):
        score += single if last - first == 1 else begin + (last - first - 2) * middle + end
        score += transitions[4 * type_id + 2] * (last - first == 2)
        if index and entities[index - 1][1] == first:
            score += transitions[4 * type_id] + transitions[4 * entities[index - 1][2] + 1]
    return score


@pytest.mark.parametrize(("seed", "type_count"), list(enumerate([1, 2, 3, 4, 5, 2])))
def test_best_path_and_probabilities_match_enumeration(seed, type_count):
    """Every group of the table has the same four weights, so the score of a label is known."""
    rng, type_ids = random.Random(seed), range(1, type_count + 1)
    position_weights = [rng.randint(-2, 5) for _ in range(3)] + [rng.randint(1, 3)]
    transitions = [rng.randint(-200, 120) for _ in range(4 * type_count + 4)]
    weights = bytes(128 + weight for weight in position_weights) * (MIN_TABLE_SIZE // 4)
    tables = CrfTables(list(map(str, type_ids)), STEP, transitions, memoryview(weights))
    chunks = load_built_in_model().file.encode_with_sections(pack_entity_sections(tables))
    model = SegmentationModel(Model(io.BytesIO(b"".join(chunks)), "test"))
    writer = create_writer(create_plain_state(model), "array", tables.types, confidence=True)
    for text in "甲", "甲乙", "甲乙丙", "甲乙丙丁戊", "甲 乙丙 丁":
        output = bytearray()
        writer.process_text(text.encode() + b"\n", output.extend)
        actual = {(start, end, int(name)): p for start, end, name, p in json.loads(output)}
        labellings = list(enumerate_labellings(text, 0, type_ids))
        scores = [score_labelling(x, position_weights, transitions) for x in labellings]
        assert actual and score_labelling([*actual], position_weights, transitions) == max(scores)
        masses = [math.exp(STEP * score) for score in scores]
        for entity, probability in actual.items():
            mass = sum(
                x for x, entities in zip(masses, labellings, strict=True) if entity in entities
            )
            assert probability == pytest.approx(mass / sum(masses), abs=3e-4)


def test_features_are_those_of_stored_models():
    """Stored models depend on these offsets, so a change needs a new FEATURE_VERSION."""
    words = [("《", 4, 9), ("三体", 0, 3), ("》", 4, 9), (" ", 5, 0), ("ab0", 8, 7), ("。", 4, 9)]
    characters = [
        struct.pack(
            "<I4B", ord(character), tag, character_type, position, (4 + position) * (tag == 3)
        )
        for word, character_type, tag in words
        for character, position in zip(word, [[3], [0, 2], [0, 1, 2]][len(word) - 1], strict=True)
    ]
    sequence = b"".join([bytes(16), *characters, bytes(16)])
    offsets = SequenceFeaturizer(3, MIN_TABLE_SIZE, len(characters)).extract_offsets(sequence)
    assert (FEATURE_VERSION, zlib.crc32(offsets)) == (1, 0xCFA30D5A)
