"""Segments each line of standard input with wapic.

wapic receives simplified text, and its boundaries are applied to the original. It splits at every
change of script, so tokens that the standard writes as one word are joined again.
"""

import re
import sys
from itertools import accumulate, batched, pairwise

import wapic

from hmmtools.recipe.simplified import simplify

BATCH_SIZE = 10_000  # lines
NUMBER = r"\d+(?:[.,．·:∶/／]\d+)*"
ATOMIC_TOKEN = re.compile(rf"{NUMBER}[%％‰]?|[A-Za-z\d]+(?:[.'’][A-Za-z\d]+)*|—+|…+")


def find_boundaries(text: str, words: list[str]) -> list[int]:
    """Return the boundary offsets in `text`, which has no whitespace, given wapic's `words`."""
    ends = list(accumulate(map(len, words), initial=0))
    boundaries = set(ends)
    for match in ATOMIC_TOKEN.finditer(text):
        boundaries -= set(range(match.start() + 1, match.end()))
    return sorted(boundaries)


def main() -> None:
    segmenter = wapic.Segmenter()
    for lines in batched(sys.stdin, BATCH_SIZE, strict=False):
        texts = [simplify(line.strip()) for line in lines]
        for line, text, words in zip(lines, texts, segmenter.segment_batch(texts), strict=True):
            spaces, characters = accumulate(map(len, text.split())), "".join(line.split())
            ends = sorted({*find_boundaries("".join(words), words), *spaces})
            print(*(characters[start:end] for start, end in pairwise(ends)))


if __name__ == "__main__":
    main()
