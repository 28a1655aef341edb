"""Writes the distinct passages of unsegmented texts, each after its file's name and a TAB.

Usage: split_passages.py TEXT...

A passage is a line, or as many of its sentences as the teacher model can read at once. The passages
are shuffled so that a prefix of the output samples each file by the square root of its size.
"""

import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAX_PASSAGE_LENGTH = 254  # characters
PASSAGE = re.compile(
    rf".{{1,{MAX_PASSAGE_LENGTH}}}$"
    rf"|.{{1,{MAX_PASSAGE_LENGTH - 2}}}[。！？；!?][”」]?"
    rf"|.{{1,{MAX_PASSAGE_LENGTH - 1}}}[，、, ]"
    rf"|.{{{MAX_PASSAGE_LENGTH}}}"
)
INVISIBLE_CHARACTERS = re.compile(
    "[\0-\x08\x0e-\x1b\x7f\xad\u200b-\u200f\u202a-\u202e\u2060\ufeff]"
)


def read_passages(path: Path) -> Iterator[str]:
    for line in INVISIBLE_CHARACTERS.sub("", path.read_text("utf-8")).split("\n"):
        yield from filter(None, map(str.strip, PASSAGE.findall(" ".join(line.split()))))


def main() -> None:
    rng = random.Random(1)
    rows: dict[str, tuple[float, str]] = {}  # the sort key and the file name of each passage
    for path in map(Path, sys.argv[1:]):
        scale = path.stat().st_size ** 0.5
        for passage in read_passages(path):
            rows.setdefault(passage, (rng.random() * scale, path.stem))
    for passage in sorted(rows, key=rows.__getitem__):
        print(rows[passage][1], passage, sep="\t")


if __name__ == "__main__":
    main()
