"""Viterbi segmentation with a first-order HMM whose states are B, M, E and S (0 to 3)."""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, nogil, pointer
from cython.cimports.hmmtools.decoder.types import FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, Text
from cython.cimports.hmmtools.hmm.types import HmmParameters, advance_viterbi, find_best_state
from cython.cimports.hmmtools.native.types import doubles, f64p, isize, u16p
from cython.cimports.hmmtools.native.unicode import SENTENCE_BOUNDARY
from cython.cimports.libc.math import INFINITY

FORBIDDEN_PENALTY = declare(cython.double, 1e9)  # far above any cost that the model gives


@cfunc
@nogil
@exceptval(check=False)
def decode_sentence(model: HmmParameters, text: pointer[Text], start: isize, end: isize) -> float:
    """Set boundaries `start + 1` to `end` of one sentence, and return the log probability."""
    boundaries, backpointers = text[0].boundaries, cast(u16p, text[0].backpointers)
    columns = declare(doubles[8])
    scores, next_scores = columns + 0, columns + 4
    # If the sentence started earlier, two boundary bits determine the previous character's state.
    for state in range(4):
        is_consistent: bint = (state in (0, 3)) == boundaries[start - 1] and (
            state >= 2
        ) == boundaries[start]
        scores[state] = 0 if is_consistent else -INFINITY
    for i in range(start, end):
        at_start: bint = (
            i == start and text[0].symbols[i - 1] == SENTENCE_BOUNDARY and boundaries[i]
        )
        previous: f64p = cython.NULL if at_start else scores
        advance_viterbi(model, 4, text[0].symbols[i], previous, next_scores, backpointers + 4 * i)
        if constraint := text[0].constraints[i + 1]:
            for state in range(4):
                next_scores[state] -= (
                    FORBIDDEN_PENALTY if (constraint == FORBIDDEN_BOUNDARY) == (state >= 2) else 0
                )
        scores, next_scores = next_scores, scores
    path_state = declare(cython.ushort)
    for state in range(4):
        next_scores[state] = 0
    best_score = find_best_state(scores, next_scores, 4, address(path_state))
    for i in range(end - 1, start - 1, -1):
        boundaries[i + 1] = path_state >= 2
        path_state = backpointers[4 * i + path_state] & 3
    return best_score


@cfunc
@nogil
@exceptval(check=False)
def decode_first_order(
    model: pointer[HmmParameters], text: pointer[Text], start: isize, end: isize
) -> float:
    """Set boundaries `start + 1` to `end`, and return the log probability of the best path.

    Whitespace ends a sentence.
    """
    symbols, constraints = text[0].symbols, text[0].constraints
    sentence_start = start
    log_probability: float = 0
    for i in range(start, end + 1):
        if i == end or (
            symbols[i] == SENTENCE_BOUNDARY
            and constraints[i] != FORBIDDEN_BOUNDARY
            and constraints[i + 1] == FORCED_BOUNDARY
        ):
            log_probability += decode_sentence(model[0], text, sentence_start, i)
            text[0].boundaries[min(i + 1, end)] |= i < end
            sentence_start = i + 1
    return log_probability
