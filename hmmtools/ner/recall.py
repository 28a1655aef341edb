"""Biases the entity decoders toward recall, for masking, in copies of their scores."""

from array import array
from copy import copy
from functools import lru_cache

from hmmtools.model._pos_lexicon import COST_UNITS_PER_NAT
from hmmtools.model.ner_tables import NerTables, load_built_in_ner_tables
from hmmtools.segmentation._workspace import ENTITY_TAGS
from hmmtools.segmentation.model import SegmentationModel
from hmmtools.segmentation.tagger_config import TaggerConfig

# Nats that the built-in model adds to the score of each person. Chosen on development data, for
# the most people that are masked with under 2% of the characters outside entities.
RECALL_BIAS = 2.0
# The multiple of it for a word of each type with the label B, M, E and S. Places and organizations
# are longer than people, so a false one masks more text.
LABEL_SHARES = {"nr": (1, 0.4, 0.4, 1), "ns": (0.25, 0, 0, 0.25), "nt": (0.25, 0, 0, 0.25)}
ROW_SIZE = 16  # SCORE_VECTOR_SIZE in tagging/ner_types.pxd


def _bias_base_model(tables: NerTables, types: list[str]) -> NerTables:
    transitions = array("b", bytes(tables.transitions))
    shares = [share * (name in types) for name in ENTITY_TAGS for share in LABEL_SHARES[name]]
    for next_label, share in enumerate(shares, 1):
        bias = round(share * RECALL_BIAS * COST_UNITS_PER_NAT)
        for index in range(next_label, len(transitions), ROW_SIZE):
            transitions[index] = min(transitions[index] + bias, 127)
    return tables._replace(transitions=transitions.tobytes())


@lru_cache(maxsize=1)  # threads share the copy
def _bias_crf(model: SegmentationModel) -> SegmentationModel:
    """Add one quantization step to each weight. A character outside any entity has no weights."""
    assert model.entity_model
    biased_model, crf = copy(model), model.entity_model.crf
    weights = memoryview(bytes(crf.weights).translate(bytes([*range(1, 256), 255])))
    biased_model.entity_model = model.entity_model._replace(crf=crf._replace(weights=weights))
    return biased_model


def with_recall_bias(
    config: TaggerConfig, model: SegmentationModel, types: list[str]
) -> TaggerConfig:
    """Like `config.with_output_entities(model)`, with a bias toward entities.

    The base model of a CRF has no bias, since the CRF was trained on its plain output.
    """
    if model.entity_model:
        return config.with_output_entities(_bias_crf(model))
    return config.with_entities(model, _bias_base_model(load_built_in_ner_tables(), types))
