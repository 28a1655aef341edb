"""The tagger's estimates on a tiny corpus, with each value derived in the docstrings.

The corpus is 高山/a 河水/b twenty times, and 河水/b ten times. Tags are numbered by their
counts, so b is 1 and a is 2; 0 is the sentence boundary, $. Transition counts are smoothed by 0.5:

    from \\ to      $    b      a       sum
    $            0.5   10.5   20.5     31.5
    b           30.5    0.5    0.5     31.5
    a            0.5   20.5    0.5     21.5

A cost is -8 ln of a probability, rounded.
"""

import msgpack
import pytest
from forked import invoke_bytes
from reference import read_tag_candidates

SENTENCE_BOUNDARY, B, A = range(3)


@pytest.fixture(scope="module")
def model():
    corpus = "高山/a 河水/b\n" * 20 + "河水/b\n" * 10
    return msgpack.unpackb(invoke_bytes("bmes-tag --pos | hmm-count | hmm-fit --order 1", corpus))


def test_transition_costs(model):
    """-8 ln(0.5 / 31.5) = 33.1; of 10.5, 8.8; of 20.5, 3.4; of 30.5, 0.3; 0.5 / 21.5 gives 30.1."""
    assert model["pos_tags"] == ["b", "a"]
    assert list(model["pos_steps"]) == [33, 9, 3, 0, 33, 33, 30, 0, 30]


def test_context_cost_reductions_of_known_words(model):
    """A reduction is 8 * 0.8 * ln(1 + count / (2.5 * distinct neighbours * P(neighbour | tag))).

    Before 河水: $ 10 times, with P = 10.5 / 31.5, gives 6.4 ln 7 = 12.5; and a 20 times,
    with P = 20.5 / 31.5, gives 6.4 ln 7.15 = 12.6.
    After it: $ 30 times, with P = 30.5 / 31.5, gives 6.4 ln 13.39 = 16.6.
    Each side of 高山 has 20, with P = 20.5 / 21.5: 6.4 ln 9.39 = 14.3.
    """
    assert dict(read_tag_candidates(model, "河水")) == {
        B: (0, {SENTENCE_BOUNDARY: 12, A: 13}, {SENTENCE_BOUNDARY: 17})
    }
    assert dict(read_tag_candidates(model, "高山")) == {A: (0, {SENTENCE_BOUNDARY: 14}, {B: 14})}


def test_unknown_word_costs(model):
    """8 ln(occurrences / distinct words): 31.5 / 1.5 gives 24.4, and 21.5 / 1.5 gives 21.3."""
    assert list(model["pos_unknown"])[1:] == [24, 21]
