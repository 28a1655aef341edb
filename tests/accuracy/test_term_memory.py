"""hmm-terms stays within the memory budget of -S, which includes the built-in models.

In each text the first pass counts over 20 MiB of candidates, which would exceed the minimum budget
if they were not spilled to disk, and the second pass has the maximum number of candidates.
"""

import random
import re
from pathlib import Path

import pytest
from helpers import generate_synthetic_language, measure_peak_memory, write_file

pytestmark = pytest.mark.slow


def write_random_lines(words, line_count):
    rng = random.Random(31)
    write_file("in", "".join("".join(rng.choices(words, k=40)) + "\n" for _ in range(line_count)))


def test_terms_are_independent_of_memory_budget():
    """Each run of up to four known nouns is a candidate."""
    dictionary = pytest.importorskip("jieba").get_dict_file().read().decode()
    entries = re.findall(r"(?m)^(..) (\d+) n$", dictionary)
    nouns = [word for word, count in entries if int(count) > 500]
    write_random_lines(nouns, 16000)
    assert measure_peak_memory("hmm-terms -S 80M in > small") <= 80
    assert measure_peak_memory("hmm-terms -S 1G in > large") > 80
    assert Path("small").read_bytes() == Path("large").read_bytes() != b""


def test_new_words_and_entities_stay_within_memory_budget():
    write_random_lines(generate_synthetic_language(31, 2000).split(), 15000)
    assert measure_peak_memory("hmm-terms --new -S 80M in > small") <= 80
    assert measure_peak_memory("hmm-terms --new -j 8 -S 100M in > large") <= 100
    assert Path("small").read_bytes() == Path("large").read_bytes() != b""
    assert measure_peak_memory("hmm-terms --only nr -S 80M in > names") <= 80
