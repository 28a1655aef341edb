"""Samples sequences of symbols and states from a first-order model."""

import math
import random
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

from hmmtools.hmm.model import IMPOSSIBLE, WORD_END_LABELS, Distribution, Hmm

LINES_PER_CHUNK = 4096
MAX_EXTRA_LENGTH = 10_000  # symbols past the requested length, for a model whose words never end

Sampler = Callable[[], str | None]


def _make_sampler(distribution: Distribution, rng: random.Random) -> Sampler:
    """Return a function that draws a key of `distribution`, or None if every key is impossible.

    The probabilities need not sum to 1.
    """
    keys = [key for key, log_probability in distribution.items() if log_probability > IMPOSSIBLE]
    if not keys:
        return lambda: None
    maximum = max(distribution.values())  # subtracted, so that the weights cannot all underflow
    cumulative_weights = list(accumulate(math.exp(distribution[key] - maximum) for key in keys))
    return lambda: rng.choices(keys, cum_weights=cumulative_weights)[0]


def sample_sequences(hmm: Hmm, count: int, length: int, seed: int) -> Iterator[bytes]:
    """Yield `count` sequences of `symbol TAB state` lines, each followed by a blank line.

    A sequence is shorter than `length` if it reaches a state with no emission or transition. With
    a BMES model, it continues past `length` to the end of a word.
    """
    rng, symbols, is_bmes = random.Random(seed), hmm.get_symbols(), hmm.is_bmes_model()
    sample_start = _make_sampler(hmm.start, rng)
    transition_samplers = {state: _make_sampler(hmm.transition[state], rng) for state in hmm.states}

    @cache
    def get_emission_sampler(state: str) -> Sampler:
        unseen = dict.fromkeys(symbols, hmm.unseen.get(state, IMPOSSIBLE))
        return _make_sampler(unseen | hmm.emission[state], rng)

    lines: list[str] = []
    for _ in range(count):
        state = sample_start()
        for current_length in range(1, length + MAX_EXTRA_LENGTH):
            if state is None or (symbol := get_emission_sampler(state)()) is None:
                break
            lines.append(f"{symbol}\t{state}\n")
            if len(lines) >= LINES_PER_CHUNK:
                yield "".join(lines).encode()
                lines.clear()
            if current_length >= length and (not is_bmes or state in WORD_END_LABELS):
                break
            state = transition_samplers[state]()
        lines.append("\n")
    yield "".join(lines).encode()
