"""Applies the user's dictionary: split entries as they are written, word entries in their context.

A word entry that only joins whole words of the model's segmentation is accepted, unless it follows
a digit. Any other match is scored: the cost of the best segmentation that contains it is compared
with the cost of the current one. The maximum extra cost grows with the surprisal of the match: a
match of 工作 is often accidental and tells the model nothing new, but one of 雪豹谷 is evidence.
New boundaries at the ends of the match must stay within that maximum, because they split a word.
Joining the characters inside it may cost more, since the model need not know the word. A match
after a digit has a lower maximum, since its first character may be the unit of the number.

The decision depends only on the match and its context, never on the list that has the entry.

A longer entry takes precedence over one inside it. Of two that overlap partly, the one with the
lower cost is accepted.

A match is the span [start, stop); `end` is the end of the text that is being decoded.
"""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder._transition_costs import estimate_bigram_frequency
from cython.cimports.hmmtools.decoder._viterbi import decode_span
from cython.cimports.hmmtools.decoder.types import (
    FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, IN_ENTRY, STARTS_ENTRY, TEXT_START, UNCONSTRAINED, Scorer,
    Text,
)  # fmt: skip
from cython.cimports.hmmtools.formats.entry_types import FORBIDDEN_ENTRY, SPLIT_ENTRY, WORD_ENTRY
from cython.cimports.hmmtools.model.table_layout import TRANSITION_COUNT
from cython.cimports.hmmtools.native.types import (
    count_trailing_zeros, i16p, isize, likely, load64, u16, u16p, u32, u64, u8, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import ASCII_SPACE, DIGIT_TYPE, LETTER_TYPE, LF
from cython.cimports.hmmtools.segmentation._trie import find_matches, has_split_at
from cython.cimports.hmmtools.segmentation.dictionary_types import (
    CandidateSpan, DictionaryState, Matches,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import DecoderConfig, Trie
from cython.cimports.libc.math import log2
from cython.cimports.libc.string import memchr, memcpy, memset

CONTEXT_LENGTH = declare(isize, 3)  # boundaries on each side of a match that may change with it

# In characters. A longer match is not accidental, so it is never deferred to an overlapping one.
MAX_DEFERRED_LENGTH = declare(isize, 7)
REJECTED_COST = declare(isize, 1 << 30)
LOWEST_PRIORITY_COST = declare(isize, 1 << 29)  # accepted only if no overlapping match is

# Tuned on the last tenth of People's Daily, with lists of its new words and of its common words,
# and with jieba's dictionary. The surprisal of an entry, in bits, is -log2 of the relative
# frequency of its rarest bigram.
BASELINE_SURPRISAL = declare(cython.double, 17)  # a surprisal up to this adds no extra cost
UNKNOWN_BIGRAM_SURPRISAL = declare(cython.double, 26)  # for a bigram that the model lacks
# The surprisal of an entry is capped at that of a bigram that it splits, plus this margin.
SPLIT_BIGRAM_MARGIN = declare(cython.double, 1)
FIRST_ORDER_SURPRISAL = declare(cython.double, 14)
# The terms of the maximum extra cost, in the model's cost units.
BASE_EXTRA_COST = declare(cython.double, 30)
COST_PER_BIT = declare(cython.double, 50)
COST_PER_BIT_AFTER_DIGIT = declare(cython.double, 10)  # 0 to 12 score alike; 件套 needs 10
COST_PER_CHARACTER = declare(cython.double, 40)  # after the second
INSIDE_WORD_FACTOR = declare(cython.double, 0.8)  # applies to a match inside a single word
COST_PER_JOIN = declare(cython.double, 100)  # for each boundary position inside the match
# Chosen on the training set of GSDSimp, whose compounds are mostly like 图书 馆, not like 副 总统.
# It is the cost added for splitting a forbidden word after its first character.
SINGLE_PREFIX_PENALTY = declare(isize, 32)


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_digit_or_letter(symbol: u16) -> bint:
    """The model maps all digits to one symbol and all letters to another: it knows no such word."""
    return symbol in (DIGIT_TYPE, LETTER_TYPE)


@cfunc
@inline
@nogil
@exceptval(check=False)
def follows_digit(text: pointer[Text], start: isize) -> bint:
    """Return whether a match at `start` may take a number's unit, as 月经 would in 8月经批准."""
    return text[0].symbols[start - 1] == DIGIT_TYPE


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_match_start(match: u64) -> isize:
    return cast(u32, match)


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_entry_type(trie: pointer[Trie], match: u64, entry_type: u64) -> bint:
    return trie[0].slots[(match >> 32) - 1] & entry_type != 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_span_available(text: Text, start: isize, stop: isize) -> bint:
    """Return whether both ends of the span are unreserved, and no rule forbids their boundaries.

    Longer entries are reserved first, so one that overlaps this span covers one of its ends.
    """
    reserved: u8 = text.reserved[start] | text.reserved[stop - 1]
    forbidden: u8 = (text.constraints[start] | text.constraints[stop]) & FORBIDDEN_BOUNDARY
    return reserved | forbidden == 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_word(boundaries: u8p, start: isize, stop: isize) -> bint:
    """Return whether the span has a boundary at each end and none inside."""
    if likely(stop - start < 8):
        shift = 8 * (stop - start)
        mask: u64 = (cast(u64, 2) << shift) - 1  # one byte for each boundary, compared at once
        return load64(boundaries + start) & mask == cast(u64, 1) << shift | 1
    if not (boundaries[start] and boundaries[stop]):
        return False
    return not memchr(boundaries + start + 1, 1, stop - start - 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def reserve_span(text: Text, start: isize, stop: isize) -> void:
    """Mark the span as an entry, and constrain it to be one word."""
    text.reserved[start] = STARTS_ENTRY
    for i in range(start + 1, stop):
        text.constraints[i], text.reserved[i] = FORBIDDEN_BOUNDARY, IN_ENTRY
    text.constraints[start] = text.constraints[stop] = FORCED_BOUNDARY


@cfunc
@nogil
@exceptval(check=False)
def apply_split_entries(
    state: pointer[DictionaryState], trie: pointer[Trie], text: pointer[Text], end: isize
) -> void:
    """Constrain the boundaries of each match of a split entry: longest first, then earliest.

    A space beside a match is reserved too, so that no entity continues across it.
    """
    matches = address(state[0].boundary_matches)
    memset(state[0].start_mask, 1, end)
    find_matches(trie, text, state[0].start_mask, end, matches)
    for length in range(matches[0].max_length, 0, -1):
        for k in range(matches[0].ends[length - 1], matches[0].ends[length]):
            match = matches[0].items[k]
            start = get_match_start(match)
            stop = start + length
            if has_entry_type(trie, match, SPLIT_ENTRY) and is_span_available(text[0], start, stop):
                reserve_span(text[0], start, stop)
                if text[0].code_points[start - 1] == ASCII_SPACE:
                    text[0].reserved[start - 1] = STARTS_ENTRY
                if text[0].code_points[stop] == ASCII_SPACE:
                    text[0].reserved[stop] = STARTS_ENTRY
                for offset in range(1, length):
                    if has_split_at(trie, (match >> 32) - 1, offset):
                        text[0].constraints[start + offset] = FORCED_BOUNDARY


@cfunc
@inline
@nogil
@exceptval(check=False)
def init_candidate(
    candidate: pointer[CandidateSpan], text: pointer[Text], end: isize, start: isize, stop: isize
) -> void:
    """Copy the span and its context within the line; fix the last three boundaries as they are."""
    low, high = start, stop
    while low > max(start - CONTEXT_LENGTH - 1, TEXT_START) and text[0].code_points[low - 1] != LF:
        low -= 1
    while high < min(stop + CONTEXT_LENGTH + 3, end) and text[0].code_points[high - 1] != LF:
        high += 1
    candidate[0].origin, candidate[0].size = low, high - low
    copy = address(candidate[0].text)
    copy[0].boundaries = candidate[0].boundaries + 2  # after the two that precede `low`
    copy[0].constraints = candidate[0].constraints + 2
    copy[0].transition_costs = text[0].transition_costs + TRANSITION_COUNT * low
    copy[0].backpointers = text[0].backpointers
    for i in range(low - 2, high + 1):
        copy[0].boundaries[i - low] = text[0].boundaries[i]
        current: u8 = FORCED_BOUNDARY if text[0].boundaries[i] else FORBIDDEN_BOUNDARY
        is_fixed: bint = i > stop + CONTEXT_LENGTH
        copy[0].constraints[i - low] = current if is_fixed else text[0].constraints[i]


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_path_cost(
    transition_costs: i16p, boundaries: u8p, length: isize, join_count: isize
) -> isize:
    """Return the cost of `length` characters, without the first `join_count` inner boundaries."""
    transition_index: isize = boundaries[-2] << 2 | boundaries[-1] << 1 | boundaries[0]
    cost: isize = 0
    for i in range(length):
        transition_index = (transition_index << 1 | boundaries[i + 1] & (i >= join_count)) & 15
        cost += transition_costs[TRANSITION_COUNT * i + transition_index]
    return cost


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_candidate(candidate: pointer[CandidateSpan]) -> isize:
    """Find the best boundaries of `candidate` under its constraints, and return their cost."""
    return decode_span(cython.NULL, address(candidate[0].text), 0, candidate[0].size)


@cfunc
@inline
@nogil
@exceptval(check=False)
def apply_candidate(candidate: pointer[CandidateSpan], text: pointer[Text]) -> void:
    """Copy the boundaries of `candidate` back into `text`."""
    destination = text[0].boundaries + candidate[0].origin
    memcpy(destination + 1, candidate[0].text.boundaries + 1, candidate[0].size)


@cfunc
@nogil
@exceptval(check=False)
def compute_surprisal(scorer: pointer[Scorer], symbols: u16p) -> float:
    """Return the surprisal, in bits, of the bigram that ends at `symbols[0]`."""
    if scorer[0].hmm.state_count:
        return FIRST_ORDER_SURPRISAL
    if is_digit_or_letter(symbols[-1]) or is_digit_or_letter(symbols[0]):
        return UNKNOWN_BIGRAM_SURPRISAL
    frequency = estimate_bigram_frequency(scorer, symbols)
    return -log2(frequency) if frequency else UNKNOWN_BIGRAM_SURPRISAL


@cfunc
@nogil
@exceptval(check=False)
def compute_max_extra_cost(
    config: pointer[DecoderConfig], text: pointer[Text], start: isize, stop: isize
) -> float:
    """Return the extra cost that a match may have: more if it is rare, less if it splits a word."""
    scorer, symbols = address(config[0].scorer), text[0].symbols
    surprisal: float = 0
    for i in range(start + 1, stop):
        surprisal = max(surprisal, compute_surprisal(scorer, symbols + i))
    if not text[0].boundaries[start]:
        surprisal = min(surprisal, compute_surprisal(scorer, symbols + start) + SPLIT_BIGRAM_MARGIN)
    if not text[0].boundaries[stop]:
        surprisal = min(surprisal, compute_surprisal(scorer, symbols + stop) + SPLIT_BIGRAM_MARGIN)
    cost_per_bit = COST_PER_BIT_AFTER_DIGIT if follows_digit(text, start) else COST_PER_BIT
    variable_cost = cost_per_bit * max(surprisal - BASELINE_SURPRISAL, 0)
    variable_cost += COST_PER_CHARACTER * (stop - start - 2)
    return BASE_EXTRA_COST + variable_cost


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_join_cost(
    config: pointer[DecoderConfig], text: pointer[Text], end: isize, start: isize, stop: isize
) -> isize:
    """Return the extra cost of joining the whole words of the span, with no other change."""
    transition_costs = text[0].transition_costs + TRANSITION_COUNT * start
    boundaries, length = text[0].boundaries + start, stop - start
    scored_length = min(length + 2, end - start)
    joined_cost = compute_path_cost(transition_costs, boundaries, scored_length, length - 1)
    extra_cost = joined_cost - compute_path_cost(transition_costs, boundaries, scored_length, 0)
    if not follows_digit(text, start):
        return extra_cost
    # The first inner boundary, after the possible unit, does not add COST_PER_JOIN.
    max_cost = compute_max_extra_cost(config, text, start, stop) + COST_PER_JOIN * (length - 2)
    return REJECTED_COST if extra_cost > max_cost else LOWEST_PRIORITY_COST


@cfunc
@nogil
@exceptval(check=False)
def compute_resegmentation_cost(
    config: pointer[DecoderConfig],
    text: pointer[Text],
    end: isize,
    start: isize,
    stop: isize,
    candidate: pointer[CandidateSpan],
) -> isize:
    """Return the extra cost of a match that needs a new boundary at an end, or REJECTED_COST.

    `candidate` receives the best boundaries that contain the match.
    """
    init_candidate(candidate, text, end, start, stop)
    copy = address(candidate[0].text)
    current_cost = compute_path_cost(
        copy[0].transition_costs, copy[0].boundaries, candidate[0].size, 0
    )
    constraints, length = copy[0].constraints + start - candidate[0].origin, stop - start
    max_cost = compute_max_extra_cost(config, text, start, stop)
    constraints[0] = constraints[length] = FORCED_BOUNDARY
    is_inside_word: bint = not memchr(text[0].boundaries + start + 1, 1, length - 1)
    max_boundary_cost = INSIDE_WORD_FACTOR * max_cost if is_inside_word else max_cost
    if decode_candidate(candidate) - current_cost > max_boundary_cost:
        return REJECTED_COST
    memset(constraints + 1, FORBIDDEN_BOUNDARY, length - 1)
    extra_cost = decode_candidate(candidate) - current_cost
    return extra_cost if extra_cost <= max_cost + COST_PER_JOIN * (length - 1) else REJECTED_COST


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_match_cost(
    config: pointer[DecoderConfig],
    text: pointer[Text],
    end: isize,
    start: isize,
    stop: isize,
    candidate: pointer[CandidateSpan],
) -> isize:
    """Return the extra cost of a match, or REJECTED_COST if it is implausible in its context."""
    if text[0].boundaries[start] and text[0].boundaries[stop]:
        return compute_join_cost(config, text, end, start, stop)
    return compute_resegmentation_cost(config, text, end, start, stop, candidate)


@cfunc
@nogil
@exceptval(check=False)
def has_cheaper_overlap(
    state: pointer[DictionaryState],
    config: pointer[DecoderConfig],
    text: pointer[Text],
    end: isize,
    start: isize,
    stop: isize,
    cost: isize,
) -> bint:
    """Return whether a match that partly overlaps the span costs less than `cost`."""
    candidate = declare(CandidateSpan)
    # An overlapping match that starts earlier than this is longer, and has been processed.
    min_start: isize = max(start - (stop - start) + 1, TEXT_START)
    for other_start in range(min_start, stop):
        lengths: u64 = state[0].length_masks[other_start]
        while lengths:
            other_stop = other_start + count_trailing_zeros(lengths)
            lengths &= lengths - 1
            overlaps: bint = other_start < start < other_stop < stop
            overlaps |= start < other_start < stop < other_stop
            if not overlaps or not is_span_available(text[0], other_start, other_stop):
                continue
            other_cost = compute_match_cost(
                config, text, end, other_start, other_stop, address(candidate)
            )
            if other_cost < cost:
                return True
    return False


@cfunc
@nogil
@exceptval(check=False)
def try_match(
    state: pointer[DictionaryState],
    config: pointer[DecoderConfig],
    text: pointer[Text],
    end: isize,
    start: isize,
    stop: isize,
    may_defer: bint,
) -> void:
    """Make one word of a plausible match; with `may_defer`, yield to a cheaper overlapping one."""
    candidate = declare(CandidateSpan)
    candidate.size = candidate.origin = 0
    cost = compute_match_cost(config, text, end, start, stop, address(candidate))
    if cost == REJECTED_COST:
        return
    if may_defer and has_cheaper_overlap(state, config, text, end, start, stop, cost):
        state[0].deferred_lengths[start] = max(state[0].deferred_lengths[start], stop - start)
        return
    if candidate.size:
        apply_candidate(address(candidate), text)
    memset(text[0].boundaries + start + 1, 0, stop - start - 1)
    reserve_span(text[0], start, stop)


@cfunc
@nogil
@exceptval(check=False)
def split_word(text: pointer[Text], end: isize, start: isize, stop: isize) -> bint:
    """Split a word at its cheapest boundary, and no other word. False if the rules allow none."""
    candidate = declare(CandidateSpan)
    init_candidate(address(candidate), text, end, start, stop)
    constraints = candidate.text.constraints
    for i in range(candidate.size + 1):
        if not start < candidate.origin + i < stop:
            constraints[i] = FORCED_BOUNDARY if candidate.text.boundaries[i] else FORBIDDEN_BOUNDARY
    best_index: isize = 0
    min_cost: isize = 0
    for index in range(start + 1 - candidate.origin, stop - candidate.origin):
        if constraints[index] == UNCONSTRAINED:
            constraints[index] = FORCED_BOUNDARY
            cost: isize = decode_candidate(address(candidate))
            cost += SINGLE_PREFIX_PENALTY * (candidate.origin + index == start + 1)
            constraints[index] = UNCONSTRAINED
            if not best_index or cost < min_cost:
                best_index, min_cost = index, cost
                apply_candidate(address(candidate), text)
    if best_index:
        text[0].constraints[candidate.origin + best_index] = FORCED_BOUNDARY
    return best_index != 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def record_match_lengths(trie: pointer[Trie], matches: Matches, length_masks: u8p) -> void:
    """For each match of a word entry, set bit `length` of the mask at its start."""
    for length in range(2, min(matches.max_length, MAX_DEFERRED_LENGTH) + 1):
        for k in range(matches.ends[length - 1], matches.ends[length]):
            is_entry: u8 = has_entry_type(trie, matches.items[k], WORD_ENTRY)
            length_masks[get_match_start(matches.items[k])] |= is_entry << length


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_entry_matches(
    state: pointer[DictionaryState], trie: pointer[Trie], text: pointer[Text], end: isize
) -> void:
    """Find the matches that start at a boundary, then those inside a word that is not an entry."""
    start_mask, boundaries = state[0].start_mask, text[0].boundaries
    matches = address(state[0].boundary_matches)
    find_matches(trie, text, boundaries, end, matches)
    for i in range(TEXT_START, end):
        start_mask[i] = boundaries[i] ^ 1
    for length in range(2, matches[0].max_length + 1):
        for k in range(matches[0].ends[length - 1], matches[0].ends[length]):
            start = get_match_start(matches[0].items[k])
            is_not_word: u8 = not is_word(boundaries, start, start + length)
            for i in range(start + 1, start + length):
                start_mask[i] &= is_not_word
    find_matches(trie, text, start_mask, end, address(state[0].inner_matches))
    memset(state[0].length_masks, 0, end)
    record_match_lengths(trie, state[0].boundary_matches, state[0].length_masks)
    record_match_lengths(trie, state[0].inner_matches, state[0].length_masks)


@cfunc
@inline
@nogil
@exceptval(check=False)
def apply_matches(
    state: pointer[DictionaryState],
    config: pointer[DecoderConfig],
    text: pointer[Text],
    matches: Matches,
    length: isize,
    end: isize,
) -> void:
    """Apply the matches of one `length`: those that are already words, then the others in order."""
    trie = address(config[0].entries)
    arrays = text[0]  # a copy, which the compiler can keep in registers
    if length > matches.max_length:
        return
    pending_count: isize = 0
    for k in range(matches.ends[length - 1], matches.ends[length]):
        match = matches.items[k]
        start = get_match_start(match)
        if trie[0].entry_types != WORD_ENTRY and not has_entry_type(trie, match, WORD_ENTRY):
            continue
        is_available: bint = is_span_available(arrays, start, start + length)
        if is_available & is_word(arrays.boundaries, start, start + length):
            reserve_span(arrays, start, start + length)
        else:
            matches.cursors[pending_count] = match
            pending_count += is_available
    for k in range(pending_count):
        start = get_match_start(matches.cursors[k])
        if is_span_available(arrays, start, start + length):
            may_defer: bint = length <= MAX_DEFERRED_LENGTH
            try_match(state, config, text, end, start, start + length, may_defer)


@cfunc
@inline
@nogil
@exceptval(check=False)
def split_forbidden_words(
    trie: pointer[Trie], text: pointer[Text], end: isize, matches: pointer[Matches]
) -> void:
    """Split each word that is a forbidden entry. `matches` is overwritten."""
    has_changed: bint = trie[0].entry_types & FORBIDDEN_ENTRY
    while has_changed:  # repeat, since a resulting part may be forbidden too
        has_changed = False
        find_matches(trie, text, text[0].boundaries, end, matches)
        for length in range(matches[0].max_length, 1, -1):
            for k in range(matches[0].ends[length - 1], matches[0].ends[length]):
                start = get_match_start(matches[0].items[k])
                is_forbidden: bint = has_entry_type(trie, matches[0].items[k], FORBIDDEN_ENTRY)
                if is_forbidden and is_word(text[0].boundaries, start, start + length):
                    has_changed |= split_word(text, end, start, start + length)


@cfunc
@nogil
@exceptval(check=False)
def apply_word_entries(
    state: pointer[DictionaryState], config: pointer[DecoderConfig], text: pointer[Text], end: isize
) -> void:
    """Apply the word entries, longest first, then the deferred ones; then split forbidden words.

    The constraints are restored to those of the rules, so that the lattice still reflects the
    model's uncertainty.
    """
    trie, deferred_lengths = address(config[0].entries), state[0].deferred_lengths
    memcpy(state[0].rule_constraints, text[0].constraints, end + 1)
    memset(deferred_lengths, 0, end)
    find_entry_matches(state, trie, text, end)
    max_length: isize = max(state[0].boundary_matches.max_length, state[0].inner_matches.max_length)
    for length in range(max_length, 1, -1):
        apply_matches(state, config, text, state[0].boundary_matches, length, end)
        apply_matches(state, config, text, state[0].inner_matches, length, end)
    for start in range(TEXT_START, end):
        stop = start + deferred_lengths[start]
        if stop > start and is_span_available(text[0], start, stop):
            try_match(state, config, text, end, start, stop, False)
    memcpy(text[0].constraints, state[0].rule_constraints, end + 1)
    split_forbidden_words(trie, text, end, address(state[0].boundary_matches))
