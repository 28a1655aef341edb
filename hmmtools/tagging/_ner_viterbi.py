# build: avx2
"""Viterbi over the named-entity labels of words; see ner_types.pxd.

The score of a path is the sum of its transitions and of the label scores from _ner_scores.py.

Most words are far from any entity, and Viterbi skips them. Labeling a span of words as entities,
instead of OUTSIDE, gains at most the sum of their `max_gain` and one more `max_transition_gain`. If
that bound is negative for every span that contains a word, the word is OUTSIDE on the best path.
"""

import cython
from cython import cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import Token
from cython.cimports.hmmtools.native.simd128 import (
    compare_less, lanes, load_lanes, min_lanes, narrow_lanes,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    i16, i32, i8p, isize, likely, store64, u16p, u16s, u32p, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._ner_scores import score_entity_labels
from cython.cimports.hmmtools.tagging.label_lanes import (
    FORBIDDEN_LABEL_COST, FORBIDDEN_PENALTY, MAX_RELATIVE_COST, LabelLanes, duplicate_even_lanes,
    duplicate_odd_lanes, fill_lanes, get_first_lane, repeat_pair, select_continuing,
    select_high_labels, select_initial, select_low_labels, swap_halves, swap_lanes, swap_pairs,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.ner_types import (
    ENDS_SENTENCE, ONLY_OUTSIDE, OUTSIDE, SCORE_VECTOR_SIZE, NerColumn, NerModel,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.pos_types import PosColumn
from cython.cimports.libc.string import memset

# The valid transitions, as 9 rows of 8 lanes; see label_lanes.pxd. In the first seven, each label
# that may end an entity or be outside one precedes the initial labels. In the last two, B and then
# M precede the continuing labels of the same entity type.
PREVIOUS_LABELS = declare(
    u8s[72],
    [label for label in (0, 4, 8, 12, 3, 7, 11) for _ in range(8)]
    + [1, 1, 5, 5, 9, 9, 0, 0]
    + [2, 2, 6, 6, 10, 10, 0, 0],
)
NEXT_LABELS = declare(u8s[72], [0, 1, 4, 5, 8, 9, 12, 13] * 7 + [2, 3, 6, 7, 10, 11, 14, 15] * 2)
# [constraint][initial lanes, continuing lanes]: all ones if the lane is unused or its label is
# forbidden.
FORBIDDEN_MASKS = declare(
    u16s[64],
    [
        0xFFFF * (not allowed_counts[half] > lane)
        for allowed_counts in ((7, 6), (7, 0), (1, 0), (1, 0))
        for half in range(2)
        for lane in range(8)
    ],
)
# In label order: a penalty on OUTSIDE and on the unused lanes.
NON_ENTITY_COSTS = declare(
    u16s[16], [FORBIDDEN_PENALTY * (not 0 < lane < 13) for lane in range(16)]
)


@cfunc
@nogil
@exceptval(check=False)
def set_transition_costs(model: pointer[NerModel], scores: i8p) -> void:
    """Set the transitions of `model` from `scores`, which has SCORE_VECTOR_SIZE columns."""
    model[0].max_transition_gain = 0
    for i in range(72):
        score = scores[SCORE_VECTOR_SIZE * PREVIOUS_LABELS[i] + NEXT_LABELS[i]]
        model[0].transition_costs[i] = 16 * (127 - score) + PREVIOUS_LABELS[i]
        if not FORBIDDEN_MASKS[i % 8 + 8 * (i >= 56)]:
            model[0].max_transition_gain = max(model[0].max_transition_gain, score - scores[0])


@cfunc
@inline
@nogil
@exceptval(check=False)
def broadcast_minimum(vector: lanes) -> lanes:
    vector = min_lanes(vector, swap_halves(vector))
    vector = min_lanes(vector, swap_pairs(vector))
    return min_lanes(vector, swap_lanes(vector))


@cfunc
@inline
@nogil
@exceptval(check=False)
def make_label_lanes(initial: lanes, continuing: lanes) -> LabelLanes:
    result = declare(LabelLanes)  # Cython cannot compile the constructor of a struct of vectors
    result.initial, result.continuing = initial, continuing
    return result


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_best_transitions(transition_costs: u16p, path_costs: LabelLanes) -> LabelLanes:
    """Return the minimum over the previous labels of the path cost plus the transition cost."""
    # The path costs of O S1 S2 S3 and of E1 E2 E3, each in a pair of lanes.
    singles: lanes = duplicate_even_lanes(path_costs.initial)
    ends: lanes = duplicate_odd_lanes(path_costs.continuing)
    rows = cast(pointer[lanes], transition_costs)
    after_singles: lanes = min_lanes(
        min_lanes(repeat_pair(singles, 0) + rows[0], repeat_pair(singles, 1) + rows[1]),
        min_lanes(repeat_pair(singles, 2) + rows[2], repeat_pair(singles, 3) + rows[3]),
    )
    after_ends: lanes = min_lanes(
        min_lanes(repeat_pair(ends, 0) + rows[4], repeat_pair(ends, 1) + rows[5]),
        repeat_pair(ends, 2) + rows[6],
    )
    after_begins: lanes = duplicate_odd_lanes(path_costs.initial) + rows[7]
    after_middles: lanes = duplicate_even_lanes(path_costs.continuing) + rows[8]
    return make_label_lanes(
        min_lanes(after_singles, after_ends), min_lanes(after_begins, after_middles)
    )


@cfunc
@inline
@nogil
@exceptval(check=False)
def clamp_costs(relative_costs: lanes, forbidden: lanes) -> lanes:
    """Return the path costs, shifted to leave space for a label."""
    clamped: lanes = min_lanes(relative_costs, fill_lanes(MAX_RELATIVE_COST))
    return (clamped & ~forbidden | forbidden & FORBIDDEN_LABEL_COST) << 4


@cfunc
@inline
@nogil
@exceptval(check=False)
def advance_path_costs(
    transition_costs: u16p, path_costs: LabelLanes, column: pointer[NerColumn]
) -> LabelLanes:
    """Return `path_costs` after one more word, with a minimum of 0, and store the backpointers."""
    best = find_best_transitions(transition_costs, path_costs)
    backpointers = column[0].backpointers + 0
    store64(backpointers, narrow_lanes(select_low_labels(best.initial, best.continuing) & 15))
    store64(backpointers + 8, narrow_lanes(select_high_labels(best.initial, best.continuing) & 15))
    masks = FORBIDDEN_MASKS + SCORE_VECTOR_SIZE * column[0].constraint
    max_cost: lanes = fill_lanes(16 * FORBIDDEN_LABEL_COST - 1)
    forbidden = make_label_lanes(
        compare_less(max_cost, best.initial) | load_lanes(masks),
        compare_less(max_cost, best.continuing) | load_lanes(masks + 8),
    )
    low, high = load_lanes(column[0].scores), load_lanes(column[0].scores + 8)
    initial: lanes = (best.initial >> 4) - select_initial(low, high)
    continuing: lanes = (best.continuing >> 4) - select_continuing(low, high)
    minimum: lanes = min_lanes(
        initial + (forbidden.initial & FORBIDDEN_PENALTY),
        continuing + (forbidden.continuing & FORBIDDEN_PENALTY),
    )
    minimum = broadcast_minimum(minimum)
    return make_label_lanes(
        clamp_costs(initial - minimum, forbidden.initial),
        clamp_costs(continuing - minimum, forbidden.continuing),
    )


@cfunc
@nogil
@exceptval(check=False)
def decode_window(transition_costs: u16p, columns: pointer[NerColumn], count: isize) -> void:
    """Set the labels of `count` columns, which are between two with the label OUTSIDE."""
    masks, zeros = FORBIDDEN_MASKS + SCORE_VECTOR_SIZE * ONLY_OUTSIDE, fill_lanes(0)
    path_costs = make_label_lanes(
        clamp_costs(zeros, load_lanes(masks)), clamp_costs(zeros, load_lanes(masks + 8))
    )
    for k in range(count):
        path_costs = advance_path_costs(transition_costs, path_costs, columns + k)
    label = get_first_lane(find_best_transitions(transition_costs, path_costs).initial) & 15
    for k in range(count - 1, -1, -1):
        columns[k].label, label = label, columns[k].backpointers[label]


@cfunc
@inline
@nogil
@exceptval(check=False)
def bound_gains(columns: pointer[NerColumn], count: isize, transition_gain: i32) -> void:
    """Set `max_gain` and `max_prefix_gain` in `count` columns, and their labels to OUTSIDE."""
    prefix_gain: i32 = 0
    for k in range(count):
        scores = columns[k].scores + 0
        costs: lanes = min_lanes(
            load_lanes(NON_ENTITY_COSTS) - load_lanes(scores),
            load_lanes(NON_ENTITY_COSTS + 8) - load_lanes(scores + 8),
        )
        min_cost = cast(i16, get_first_lane(broadcast_minimum(costs)))
        gain: i32 = transition_gain - min_cost - scores[OUTSIDE]
        gain -= FORBIDDEN_PENALTY * (columns[k].constraint >= ONLY_OUTSIDE)
        prefix_gain = max(prefix_gain, 0) + gain
        columns[k].max_gain, columns[k].max_prefix_gain = gain, prefix_gain
        columns[k].label = OUTSIDE


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_possible_entities(
    model: pointer[NerModel], columns: pointer[NerColumn], count: isize
) -> void:
    """Set the labels of `count` scored columns. Decode each run of words that may be entities."""
    transition_gain = model[0].max_transition_gain
    bound_gains(columns, count, transition_gain)
    suffix_gain: i32 = 0  # of any span that starts after the word k, or of none
    window_length: isize = 0
    for k in range(count - 1, -1, -1):
        if not likely(columns[k].max_prefix_gain + suffix_gain + transition_gain < 0):
            window_length += 1
        elif not likely(window_length == 0):
            decode_window(model[0].transition_costs, columns + k + 1, window_length)
            window_length = 0
        suffix_gain = max(suffix_gain + columns[k].max_gain, 0)
    decode_window(model[0].transition_costs, columns, window_length)


@cfunc
@nogil
@exceptval(check=False)
def decode_entity_labels(
    model: pointer[NerModel],
    columns: pointer[NerColumn],
    pos_columns: pointer[PosColumn],
    code_points: u32p,
    tokens: pointer[Token],
    count: isize,
) -> void:
    """Set the `label` of `count` columns, given their constraints and the keys in `pos_columns`.

    `columns` must have one more element before the first and after the last.
    """
    memset(columns + count, 0, cython.sizeof(NerColumn))
    columns[count].constraint = ENDS_SENTENCE
    score_entity_labels(model, columns, pos_columns, code_points, tokens, count)
    decode_possible_entities(model, columns, count)
