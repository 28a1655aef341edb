"""Word probabilities from forward-backward, against brute force."""

import math
import random
from collections import Counter
from itertools import pairwise

import pytest
from helpers import CORPUS
from reference import enumerate_segmentations, load_first_order_scorer, load_trigram_scorer

from hmmtools import Segmenter

TEXT = CORPUS.replace(" ", "")
HAN = [c for c in TEXT if "\u4e00" <= c < "\ua000" and c not in "一三五八"]


def compute_span_probabilities(compute_cost, line, is_allowed=lambda boundaries: True):
    """Return the probability that each span is a word, by enumeration."""
    weights = {
        boundaries: math.exp(-compute_cost(line, boundaries))
        for boundaries in enumerate_segmentations(line)
        if is_allowed(boundaries)
    }
    spans = Counter()
    for boundaries, weight in weights.items():
        for span in pairwise([0, *(i for i, cut in enumerate(boundaries, 1) if cut), len(line)]):
            spans[span] += weight / sum(weights.values())
    return spans


def load_scorer_in_nats(path):
    compute_cost, unit = (
        (load_trigram_scorer(path), 8)
        if path == "small.bin"
        else (load_first_order_scorer(path), 1)
    )
    temperature = {"small.bin": 3.3, "first.bin": 1.15}[path]  # documented in hmmtools(7)
    return lambda line, boundaries: compute_cost(line, boundaries) / unit / temperature


@pytest.mark.parametrize(("path", "tolerance"), [("small.bin", 1e-4), ("first.bin", 0.05)])
def test_word_probabilities_match_brute_force(path, tolerance):
    rng, segmenter, compute_cost = random.Random(27), Segmenter(path), load_scorer_in_nats(path)
    for _ in range(60):
        line = "".join(rng.choices(HAN, k=rng.randint(1, 8)))
        expected = compute_span_probabilities(compute_cost, line)
        for _, start, end, p in segmenter.confidence(line):
            assert p == pytest.approx(expected[start, end], abs=tolerance)
        likely = {span for span, p in expected.items() if p > 0.3}
        assert likely <= {(start, end) for _, start, end in segmenter.search(line)}


def test_word_probabilities_respect_forced_splits():
    line = "我们今天学习中"
    expected = compute_span_probabilities(
        load_scorer_in_nats("small.bin"), line, lambda boundaries: boundaries[2:5] == (1, 0, 1)
    )
    tokens = Segmenter("small.bin", splits=["天学"]).confidence(line)
    assert ("天学", 3, 5, 1.0) in tokens
    assert [p for *_, p in tokens] == pytest.approx(
        [expected[a, b] for _, a, b, _ in tokens], abs=1e-4
    )
