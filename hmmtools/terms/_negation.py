"""Detects whether an adjective is negated, as in 不干净, 不太干净 and 不是很干净.

It matches characters rather than tokens, since stop word lists remove exactly these words.
"""

from cython import bint, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.decoder.types import TEXT_START, Text
from cython.cimports.hmmtools.native.types import isize, u32p, u32s

NEGATIONS = "不 没 沒 未 并不 並不 从不 從不 毫不 绝不 絕不 并非 並非 算不上 谈不上 談不上 称不上"
# Adverbs and auxiliaries that may stand between a negation and the adjective.
ADVERBS = "是 有 很 太 够 夠 算 大 会 會 甚 怎么 怎麼 那么 那麼 这么 這麼 特别 特別 十分 非常"
# A zero-terminated sequence of records (is_negation, length, *code_points), the longest first.
PHRASES = declare(
    u32s[256],
    (
        [
            value
            for phrase in sorted(f"{NEGATIONS} {ADVERBS}".split(), key=len, reverse=True)
            for value in (phrase in NEGATIONS.split(), len(phrase), *map(ord, phrase))
        ]
        + [0] * 256
    )[:256],
)
MAX_PHRASE_COUNT = declare(isize, 4)  # before one adjective


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_phrase_before(text: pointer[Text], phrase: u32p, end: isize) -> bint:
    """Return whether the PHRASES record `phrase` matches the characters before `end`."""
    size: isize = phrase[1]
    for i in range(size):
        if end - i <= TEXT_START or text[0].source[end - 1 - i] != phrase[1 + size - i]:
            return False
    # A negation must start a word: 淹没 is not a negation.
    return not phrase[0] or text[0].code_points != text[0].source or text[0].boundaries[end - size]


@cfunc
@nogil
@exceptval(check=False)
def is_negated(text: pointer[Text], start: isize) -> bint:
    """Return whether an odd number of negations precedes the word at `start`."""
    negated: bint = False
    for _ in range(MAX_PHRASE_COUNT):
        phrase: u32p = PHRASES
        while phrase[1] and not has_phrase_before(text, phrase, start):
            phrase += 2 + phrase[1]
        if not phrase[1]:
            break
        negated, start = negated != phrase[0], start - phrase[1]
    return negated
