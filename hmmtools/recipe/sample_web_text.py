"""Writes clauses sampled from open-gram, a word trigram model of web text.

Usage: sample.py WORDS < NGRAMS

WORDS is open-gram's pydict_sc.bin, and NGRAMS is the output of `tslminfo -v -p` for it. Sampling
follows only listed n-grams, so each word bigram in the output occurred in real text.
"""

import random
import re
import struct
import sys
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

# Probabilities are flattened by a power, so that rare words occur often enough to be learned.
POWERS = (0.3, 0.45, 0.7)  # by the length of the history
OUTPUT_WORD_COUNT = 21_000_000  # words
MAX_CLAUSE_LENGTH = 12  # words in a clause

is_han = re.compile("[\u4e00-\u9fff]+").fullmatch
Choices = tuple[list[int], list[float]]  # word ids, and their cumulative weights


def read_words(path: str) -> list[str]:
    data = Path(path).read_bytes()
    (start,) = struct.unpack_from("<I", data, 8)
    return data[start:].decode("utf-32-le").split("\0")


def read_ngrams(lines: Iterable[str], usable_ids: set[int]) -> dict[tuple[int, ...], Choices]:
    weights: dict[tuple[int, ...], dict[int, float]] = defaultdict(dict)
    order = 0
    for line in lines:
        if line.startswith("\\"):
            order = int(line[1])
        elif order:
            fields = line.split()
            *history, word = map(int, fields[:order])
            if word in usable_ids:
                weights[tuple(history)][word] = float(fields[order]) ** POWERS[len(history)]
    return {key: (list(row), list(accumulate(row.values()))) for key, row in weights.items()}


def main() -> None:
    words, remaining_count = read_words(sys.argv[1]), OUTPUT_WORD_COUNT
    terminator_ids = {
        word_id for word_id, word in enumerate(words) if word in ("，", "。", "？", "！")
    }
    usable_ids = terminator_ids | {word_id for word_id, word in enumerate(words) if is_han(word)}
    successors, rng = read_ngrams(sys.stdin, usable_ids), random.Random(1)

    def draw_word(choices: Choices) -> int:
        return choices[0][bisect(choices[1], rng.random() * choices[1][-1])]

    while remaining_count > 0:
        clause = [draw_word(successors[()])]
        while len(clause) < MAX_CLAUSE_LENGTH and clause[-1] not in terminator_ids:
            # Back off half of the time, or a common bigram would have too few continuations.
            history = tuple(clause[-2:] if rng.random() < 0.5 else clause[-1:])
            if not (choices := successors.get(history) or successors.get((clause[-1],))):
                break
            clause.append(draw_word(choices))
        if len(clause) > 1:
            remaining_count -= len(clause)
            sys.stdout.buffer.write("".join(words[i] for i in clause).encode() + b"\n")


if __name__ == "__main__":
    main()
