"""Writes the built-in tagger, a model file with no other sections.

Usage: fit_tagger.py COUNTS
"""

import sys
from collections import deque

from hmmtools.io import files
from hmmtools.io.external_sort import Sorter
from hmmtools.model.container import encode_sections
from hmmtools.training.counting import read_counts
from hmmtools.training.pos_counts import PosCounts

MAX_SIZE, MEMORY = 5_990_000, 1 << 29  # bytes


def main() -> None:
    with files.open_source(sys.argv[1]) as counts, Sorter(None) as sorter:
        pos_counts = PosCounts(sorter)
        deque(pos_counts.extract_word_counts(read_counts(counts)), maxlen=0)  # exhaust the iterator
        pos_counts.sort_counts(MEMORY)
        tagger = pos_counts.estimate_tagger(MEMORY, MAX_SIZE)
        sys.stdout.buffer.writelines(encode_sections(tagger.pack_sections()))


if __name__ == "__main__":
    main()
