# build: optimize glue
"""Selects and counts the words that jieba.analyse may return as keywords.

It is compiled because, for a short text, interpreted code would take longer than the segmentation.
"""

from __future__ import annotations

from typing import Any

from cython import bint, cast, cfunc, inline


@cfunc
@inline
def is_normalized(word: Any) -> bint:
    """Return whether `word` is a str that neither `strip` nor `lower` would change."""
    if type(word) is not str:
        return False
    for character in cast(str, word):
        if character.isspace() or character.isupper() or character.istitle():
            return False
    return True


@cfunc
def is_keyword_candidate(word: Any, stop_words: Any) -> bint:
    """Return whether `word` has two or more characters and is no stop word, even in lower case."""
    if is_normalized(word):
        return len(word) > 1 and word not in stop_words
    return len(word.strip()) > 1 and word not in stop_words and word.lower() not in stop_words


@cfunc
@inline
def has_alphanumeric(word: str) -> bint:
    for character in word:
        if character.isalnum():
            return True
    return False


def count_candidates(words: list[Any], stop_words: Any) -> dict[str, int]:
    """Return the count of each candidate among `words`, in the order of first occurrence."""
    counts: dict[Any, Any] = {}
    for word in words:
        if is_keyword_candidate(word, stop_words):
            counts[word] = counts.get(word, 0) + 1
    return counts


def filter_weights(weights: dict[str, float], stop_words: Any) -> dict[str, float]:
    """Return the items of `weights` whose words are candidates."""
    result: dict[Any, Any] = {}
    for word, weight in weights.items():
        if is_keyword_candidate(word, stop_words):
            result[word] = weight
    return result


def add_counted_words(weights: dict[str, float], counts: dict[str, int]) -> None:
    """Append the other words of `counts` to `weights`, the most frequent first, below all of them.

    `weights` must be in descending order. A word whose negation is in `weights` is left out.
    """
    min_weight: float = 2  # so that without any keyword, the best word has the weight 1
    for weight in weights.values():
        min_weight = weight
    words = list(counts)
    max_count = 1
    for count in counts.values():
        max_count = max(max_count, count)
    if max_count > 1:
        words.sort(key=counts.__getitem__, reverse=True)
    for word in words:
        if word not in weights and has_alphanumeric(word) and "不" + word not in weights:
            weights[word] = min_weight / 2 * counts[word] / max_count
