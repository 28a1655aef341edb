"""The decoders against brute force, with scores read from the file as hmm-model(5) describes it."""

import itertools
import random

import pytest
from forked import invoke_text
from helpers import CORPUS
from reference import (
    enumerate_segmentations,
    get_boundaries,
    load_first_order_scorer,
    load_trigram_scorer,
)

from hmmtools import Segmenter

HAN = [c for c in CORPUS if c >= "\u4e00" and c < "\ua000" and c not in "一三五八"]


def generate_lines():
    rng = random.Random(13)
    for _ in range(150):
        offset, n = rng.randrange(len(HAN)), rng.randint(1, 8)
        yield "".join(
            HAN[offset : offset + n] if rng.random() < 0.5 else rng.choices([*HAN, "丄"], k=n)
        )


@pytest.mark.parametrize(
    ("path", "load_scorer"),
    [("small.bin", load_trigram_scorer), ("first.bin", load_first_order_scorer)],
)
def test_segmentation_has_minimum_cost(path, load_scorer):
    compute_cost = load_scorer(path)
    cut = Segmenter.load(path).cut
    for line in generate_lines():
        min_cost = min(
            compute_cost(line, boundaries) for boundaries in enumerate_segmentations(line)
        )
        assert compute_cost(line, get_boundaries(cut(line))) == pytest.approx(min_cost, abs=1e-9), (
            line
        )


@pytest.mark.parametrize("length", [5, 17, 18, 65, 66, 131, 517])
def test_long_line_segmentation_is_locally_optimal(length):
    """The lengths are near the prefetch distances and the chunk size of the decoder."""
    rng, compute_cost = random.Random(length), load_trigram_scorer("small.bin")
    line = "".join(
        "".join(HAN[offset : offset + 3]) for offset in rng.choices(range(len(HAN)), k=length)
    )
    line, segmenter = line[:length], Segmenter.load("small.bin")
    words = segmenter.cut(line)
    assert words == [word for word, *_ in segmenter.confidence(line)]
    boundaries = list(get_boundaries(words))
    min_cost = compute_cost(line, boundaries)
    for i, boundary in enumerate(boundaries):
        assert compute_cost(line, [*boundaries[:i], 1 - boundary, *boundaries[i + 1 :]]) >= min_cost


@pytest.mark.parametrize("path", ["builtin", "small.bin"])
def test_span_batches_match_whole_text_decoding(path):
    """`cut` decodes the spans between letter runs separately; `confidence` decodes all at once."""
    rng, segmenter = random.Random(5), Segmenter.load(path)
    fragments = [
        *generate_lines(),
        *"(.,%= \n" * 20,
        *("letters12"[:n] * 2 for n in range(1, 10) for _ in range(20)),
    ]
    for count in [*range(1, 60), 400, 6000]:
        text = "".join(rng.choices(fragments, k=count))
        assert segmenter.cut(text) == [word for word, *_ in segmenter.confidence(text)]


def test_constrained_segmentation_has_minimum_cost():
    compute_cost = load_trigram_scorer("small.bin")
    entry = "丄书馆我们今天学习中文的丄"
    cut = Segmenter.load("small.bin", splits=[entry]).cut
    forced = (1, *[0] * (len(entry) - 1), 1)
    for context in generate_lines():
        line = context[:4] + entry + context[-4:]
        context_boundaries = list(itertools.product((0, 1), repeat=len(context[:4]) - 1))
        min_cost = min(
            compute_cost(line, a + forced + b)
            for a in context_boundaries
            for b in context_boundaries
        )
        assert compute_cost(line, get_boundaries(cut(line))) == min_cost


def test_hmm_cut_and_hmm_decode_find_same_path():
    text = "\n".join([*generate_lines(), "".join(random.Random(14).choices(HAN, k=60000))]) + "\n"
    tagged = invoke_text("hmm-cut -m first.bin --format tags", text).splitlines()
    decoded = invoke_text("hmm-decode -m first.bin", text).splitlines()
    assert ["".join(line.split()[:-1]) for line in decoded] == [
        "".join(word.split("/")[1] for word in line.split()) for line in tagged
    ]
