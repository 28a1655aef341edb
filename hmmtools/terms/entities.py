"""Decides the entity type, if any, of a word from all its occurrences in a text."""

import heapq
from collections.abc import Collection, Container, Iterable

from hmmtools.segmentation._workspace import ENTITY_TAGS
from hmmtools.terms._entity_statistics import EntityEvidence

# Tuned on the excerpt of a web novel that hmmtools-figures(7) describes.
TAG_FRACTION_WEIGHT = 1.5  # nats added if every occurrence has the type's tag
MIN_LOG_ODDS = -2.9  # low, since the log-odds include the low prior of entities
UNCERTAINTY = 4  # nats by which the mean log-odds of a single occurrence may be wrong


def classify_entity(evidence: EntityEvidence, is_new_word: bool) -> str | None:
    """Return the entity tag of a word, or None if it is not an entity.

    A majority of entity tags decides. Without one, a new word can be an entity by its contexts.
    """
    fractions = evidence.tag_fractions
    if 2 * sum(fractions) > 1 or max(fractions) >= 0.5:
        return ENTITY_TAGS[fractions.index(max(fractions))]
    scores = [
        log_odds + TAG_FRACTION_WEIGHT * fraction
        for log_odds, fraction in zip(evidence.log_odds, fractions, strict=True)
    ]
    is_entity = is_new_word and max(scores) - UNCERTAINTY / evidence.occurrences > MIN_LOG_ODDS
    return ENTITY_TAGS[scores.index(max(scores))] if is_entity else None


def select_frequent_entities(
    candidates: Iterable[EntityEvidence],
    new_words: Container[str],
    entity_tags: Collection[str],
    max_count: int,
) -> list[tuple[str, int]]:
    """Return the `max_count` most frequent entities with one of `entity_tags`, with counts."""
    entities = (
        (-evidence.occurrences, evidence.term)
        for evidence in candidates
        if classify_entity(evidence, evidence.term in new_words) in entity_tags
    )
    return [(term, -negated_count) for negated_count, term in heapq.nsmallest(max_count, entities)]
