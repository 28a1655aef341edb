"""Filters and ranks the terms of a whole text."""

import heapq
import math
from collections.abc import Iterable, Iterator

from hmmtools.terms._term_statistics import ScoredTerm

# Tuned by reading the terms of reviews, speech and a textbook.
MIN_LOG_FREQUENCY_RATIO = 1  # nats
MIN_FRAGMENT_COUNT = 8  # occurrences, from which a term must have varied neighbors
MAX_NEIGHBOR_RATIO = 0.8  # above this, a term is a fragment of a longer one


def _is_fragment(term: ScoredTerm) -> bool:
    if len(term.term) == term.occurrences == 1:
        return True
    return term.occurrences >= MIN_FRAGMENT_COUNT and term.max_neighbor_ratio > MAX_NEIGHBOR_RATIO


def _score_terms(
    candidates: Iterable[ScoredTerm], has_tag_filter: bool
) -> Iterator[tuple[float, str, int]]:
    """Yield the negated score, the surface form and the count of each accepted candidate.

    The score combines the keyword weight with the frequency ratio over general text. If the user
    has selected tags, the keyword weight alone decides, and no candidate is rejected.
    """
    for term in candidates:
        if has_tag_filter:
            score = term.weight
        elif term.log_frequency_ratio >= MIN_LOG_FREQUENCY_RATIO and not _is_fragment(term):
            score = term.weight + 2 * math.log(term.log_frequency_ratio)
        else:
            continue
        yield -score, term.term, term.occurrences


def select_terms(
    candidates: Iterable[ScoredTerm], has_tag_filter: bool, max_count: int
) -> list[tuple[str, int]]:
    """Return the best `max_count` terms with their counts."""
    best = heapq.nsmallest(max_count, _score_terms(candidates, has_tag_filter))
    return [(surface, count) for _, surface, count in best]
