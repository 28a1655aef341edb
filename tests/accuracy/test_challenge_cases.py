"""Minimum pass rates of the built-in models on the challenge set; see hmmtools-figures(7)."""

import challenge_cases
import pytest

from hmmtools import Segmenter

DEFAULT_MIN_PASS_RATE = 0.88
MIN_PASS_RATES = {
    challenge_cases.check_resultative_verbs: 0.8,
    challenge_cases.check_words_with_letters: 0.6,
    challenge_cases.check_names_before_verbs: 0.85,
    challenge_cases.check_long_names_before_verbs: 0.86,
    challenge_cases.check_unknown_terms: 0.82,
    challenge_cases.check_recent_words: 0.8,
}


@pytest.mark.parametrize("check", challenge_cases.CHECKS)
def test_pass_rate_exceeds_minimum(check):
    pass_rate = challenge_cases.compute_pass_rate(check, Segmenter())
    assert pass_rate > MIN_PASS_RATES.get(check, DEFAULT_MIN_PASS_RATE)
