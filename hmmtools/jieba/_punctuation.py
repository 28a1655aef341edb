# build: optimize glue
"""Splits runs of punctuation such as …… into characters, as jieba does.

Text-to-speech front ends that were written for jieba recognize only single punctuation characters.
"""

from __future__ import annotations

from typing import Any

from cython import bint, cfunc, inline
from cython.cimports.hmmtools.native.types import isize


@cfunc
@inline
def get_word(token: Any) -> str:
    word: str = token[0] if isinstance(token, tuple) else token
    return word


@cfunc
@inline
def is_punctuation(word: str) -> bint:
    for character in word:
        if character not in "…—。．·！？～":
            return False
    return True


@cfunc
def has_punctuation_run(tokens: list[Any]) -> bint:
    for token in tokens:
        word = get_word(token)
        if len(word) > 1 and is_punctuation(word):
            return True
    return False


def split_punctuation_runs(tokens: list[Any]) -> list[Any]:
    """Split each run. A token is a word, `(word, tag)`, or `(word, start, end)` sorted by start."""
    if not has_punctuation_run(tokens):
        return tokens
    result: list[Any] = []
    output_end: isize = 0  # of the punctuation so far, since search tokens overlap
    for token in tokens:
        word = get_word(token)
        if not is_punctuation(word):
            result.append(token)
        elif token is word:
            result += word
        elif len(token) == 2:
            result += [(character, token[1]) for character in word]
        else:
            start, end = token[1:]
            result += [(word[i - start], i, i + 1) for i in range(max(start, output_end), end)]
            output_end = max(output_end, end)
    return result
