"""Decides by logistic regression whether a repeated string is a new word."""

import heapq
import math
from collections.abc import Callable, Iterator

from hmmtools.terms._candidates import COARSE_TAGS
from hmmtools.terms._new_word_statistics import NewWordFeatures
from hmmtools.terms.weights import load_weights

MIN_NEW_WORD_COUNT = 3  # occurrences; tuned by reading the terms of reviews, speech and a textbook
MIN_PROBABILITY = 0.6  # above 0.5, since a wrong word does more harm than a missed one
COMMON_SURPRISAL = 11  # nats; a word with a lower surprisal is common

# Generates the candidates again at each call, since a list of them could take 25 MiB.
type NewWordSource = Callable[[], Iterator[NewWordFeatures]]


def compute_features(candidate: NewWordFeatures, substring_count: int) -> dict[str, float]:
    """Return the regression's inputs, by their keys in data/term_weights.json.

    `substring_count` is the higher count of the two candidates that lack the first or the last
    character of `candidate`.
    """
    first, last = candidate.edge_words
    count = candidate.occurrences
    log_count = math.log(count)
    min_entropy = min(first.branching_entropy, last.branching_entropy)
    max_surprisal = max(first.surprisal, last.surprisal)
    features = {
        "any": 1,  # the intercept
        "whole": candidate.whole_fraction,
        "never whole": not candidate.whole_fraction,
        "aligned": candidate.aligned_fraction,
        "breaking": candidate.overlap_fraction,
        "log probability": math.log(candidate.probability + 3e-3),
        "log count": log_count,
        "variety": min_entropy / math.log(min(count, 16)),  # relative to the maximum entropy
        "two characters": len(candidate.term) == 2,
        "over three characters": len(candidate.term) > 3,
        "common character": max(8 - min(first.character_surprisal, last.character_surprisal), 0),
        "fragment": max(first.max_neighbor_ratio, last.max_neighbor_ratio) > 0.8,  # 天丹, of 补天丹
        # As in 两个 and 此歌.
        "function word first": not first.coarse_tag and first.character_surprisal < 8.5,
        # As in 新世纪.
        "common parts": candidate.whole_fraction < 0.5 and max_surprisal < COMMON_SURPRISAL,
        "commoner part": math.log(max(substring_count / count, 1)),  # 韩立听
        "far commoner part": substring_count > 5 * count,
    }
    if candidate.word_count < 2:
        return features
    min_fraction, max_fraction = sorted([first.fraction, last.fraction])
    cohesion = min_fraction * log_count * (max_surprisal >= COMMON_SURPRISAL)
    return features | {
        "cut up": 1,
        "in three": candidate.word_count > 2,
        "long first": first.size > 1,
        "long last": last.size > 1,
        "least rarity": min(first.surprisal, last.surprisal),
        "least share": math.log(min_fraction),
        "most share": math.log(max_fraction),
        "seldom apart": cohesion,
        "seldom apart and unlikely": cohesion * features["log probability"],  # 过拟合
        "last has no role": not last.coarse_tag,
        "verb last": last.coarse_tag == COARSE_TAGS["verb"],
    }


def compute_all_features(
    get_candidates: NewWordSource,
) -> Iterator[tuple[NewWordFeatures, dict[str, float]]]:
    counts = {candidate.term: candidate.occurrences for candidate in get_candidates()}
    for candidate in get_candidates():
        substring_count = max(counts.get(candidate.term[1:], 0), counts.get(candidate.term[:-1], 0))
        yield candidate, compute_features(candidate, substring_count)


def select_new_words(get_candidates: NewWordSource, max_count: int) -> list[tuple[str, int]]:
    """Return the probable new words with their counts, sorted by count times probability."""
    scored, weights = [], load_weights("new words")
    for candidate, features in compute_all_features(get_candidates):
        log_odds = math.fsum(weights[name] * value for name, value in features.items())
        if (probability := 1 / (1 + math.exp(-log_odds))) > MIN_PROBABILITY:
            count = candidate.occurrences
            scored.append((-count * probability, candidate.term, count))
    return [(term, count) for _, term, count in heapq.nsmallest(max_count, scored)]
