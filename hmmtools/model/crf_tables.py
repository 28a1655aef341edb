"""The sections of a model file that hold an entity CRF and its base models; see hmm-model(5)."""

from collections.abc import Mapping
from typing import NamedTuple, cast

import msgpack

from hmmtools.errors import HmmError
from hmmtools.model import _pos_lexicon, container, ner_tables, pos_tables
from hmmtools.model.ner_tables import NerTables
from hmmtools.model.pos_tables import PosTables

FEATURE_VERSION = 1  # of the templates, the hash function and the layout of rows
MAX_TYPE_COUNT = 64
MIN_TABLE_SIZE, MAX_TABLE_SIZE = 2 << 20, 64 << 20  # weights
MAX_TRANSITION_WEIGHT = 3999  # in quantization steps; more could overflow Viterbi's 16 bits
TAGGER_PREFIX, BASE_ENTITY_PREFIX = "base_", "base_ner_"  # before the names of their sections
BASE_TAGS = {"nr", "ns", "nt", "nz"}  # the tags that the base entity model gives
BASE_TRANSITIONS_SIZE, BASE_CONTEXTS_SIZE = 13 * 16, 74 * 32 * 16  # see tagging/ner_types.pxd


class CrfTables(NamedTuple):
    types: list[str]  # numbered from 1
    quantization_step: float  # nats
    transitions: list[int]  # in quantization steps
    weights: memoryview


class EntityModel(NamedTuple):
    """A CRF, and the models besides the word model whose output it was trained on."""

    crf: CrfTables
    base_tagger: PosTables
    base_entities: NerTables


def pack_entity_sections(crf: CrfTables) -> dict[str, container.ChunkList]:
    """Return the sections of `crf`, and of the built-in models that it is stacked on."""
    header = {
        "version": FEATURE_VERSION,
        "types": crf.types,
        "step": crf.quantization_step,
        "transitions": crf.transitions,
    }
    tagger = pos_tables.load_built_in_pos_tables().pack_sections()
    tags, *tables = ner_tables.load_built_in_ner_tables()
    values = [[msgpack.packb(tags)], *map(container.pack_binary, cast(list[bytes], tables))]
    return {
        "crf": [msgpack.packb(header)],
        "crf_weights": container.pack_binary(crf.weights),
        **{TAGGER_PREFIX + name: value for name, value in tagger.items()},
        **{
            BASE_ENTITY_PREFIX + name: x
            for name, x in zip(ner_tables.SECTIONS, values, strict=True)
        },
    }


def _parse_crf(sections: Mapping[str, memoryview], model_name: str) -> CrfTables:
    header = msgpack.unpackb(sections["crf"])
    if header["version"] != FEATURE_VERSION:
        raise HmmError(
            f"{model_name}: the entity model has version {header['version']!r:.20}, and this "
            f"release reads version {FEATURE_VERSION}; upgrade hmmtools"
        )
    types, transitions = list.copy(header["types"]), list.copy(header["transitions"])
    step, weights = float(header["step"]), sections["crf_weights"]
    are_names = all(
        type(name) is str and 0 < len(name) < 256 and "\n" not in name for name in types
    )
    if not (are_names and 0 < len(types) <= MAX_TYPE_COUNT):
        raise ValueError(f"types must be 1 to {MAX_TYPE_COUNT} names, got {types!r:.60}")
    if not 0 < step < 10:
        raise ValueError(f"step must be between 0 and 10, got {step}")
    are_weights = all(type(x) is int and abs(x) <= MAX_TRANSITION_WEIGHT for x in transitions)
    if not (are_weights and len(transitions) == 4 * (len(types) + 1)):
        raise ValueError(f"transitions must be 4 weights for each type, got {transitions!r:.60}")
    if not MIN_TABLE_SIZE <= len(weights) <= MAX_TABLE_SIZE:
        raise ValueError(
            f"crf_weights must have {MIN_TABLE_SIZE} to {MAX_TABLE_SIZE} bytes, got {len(weights)}"
        )
    return CrfTables(types, step, transitions, weights)


def parse_entity_model(sections: Mapping[str, memoryview], model_name: str) -> EntityModel:
    """Raise ValueError, TypeError or LookupError unless the compiled code can use the tables."""
    crf = _parse_crf(sections, model_name)
    tagger = pos_tables.parse_pos_tables(
        {x: sections[TAGGER_PREFIX + x] for x in pos_tables.SECTIONS}
    )
    tags, transitions, contexts, slots, records = (
        sections[BASE_ENTITY_PREFIX + name] for name in ner_tables.SECTIONS
    )
    if not (
        msgpack.unpackb(tags) == tagger.tags
        and len(tagger.tags) < 32
        and BASE_TAGS <= set(tagger.tags)
        and (len(transitions), len(contexts)) == (BASE_TRANSITIONS_SIZE, BASE_CONTEXTS_SIZE)
        and _pos_lexicon.is_in_bounds(slots, records)
    ):
        raise ValueError(f"the sections {BASE_ENTITY_PREFIX}* do not fit together")
    return EntityModel(crf, tagger, NerTables(tagger.tags, transitions, contexts, slots, records))
