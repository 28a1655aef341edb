# build: optimize glue
"""The counterpart of jieba.posseg.pair: a word and its part of speech."""

from __future__ import annotations

from collections.abc import Iterator

from cython import cclass, declare


@cclass
class Pair:
    word = declare(object, visibility="public")
    flag = declare(object, visibility="public")

    def __init__(self, word: object, flag: object) -> None:
        self.word, self.flag = word, flag

    def __iter__(self) -> Iterator[object]:
        return iter((self.word, self.flag))

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"

    def __repr__(self) -> str:
        return f"pair({self.word!r}, {self.flag!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pair) and tuple(self) == tuple(other)

    def __lt__(self, other: Pair) -> bool:
        return str(self.word) < str(other.word)

    def __hash__(self) -> int:
        return hash(self.word)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), tuple(self)

    def encode(self, encoding: str) -> bytes:
        return str(self).encode(encoding)


def make_pairs(
    tagged_words: list[tuple[str, str]], flags_by_tag: dict[str, dict[str, str]]
) -> list[Pair]:
    """Convert `(word, tag)` tuples to Pairs.

    For a tag in `flags_by_tag`, the flag is looked up by the word, with the key "" as the default.
    """
    pairs = []
    for word, tag in tagged_words:
        pair: Pair = Pair.__new__(Pair)
        flags = flags_by_tag.get(tag)
        pair.word, pair.flag = word, tag if flags is None else flags.get(word) or flags[""]
        pairs.append(pair)
    return pairs
