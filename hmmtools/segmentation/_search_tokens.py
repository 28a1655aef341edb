"""Adds the extra tokens that a search index needs to the tokens of the best segmentation.

A query is segmented without context, so its result may differ from that in a sentence. This pass
therefore adds likely alternative words, the user's entries inside a word, and each short subword
that the model takes for one word in isolation. An alphanumeric word also yields its parts, and a
negative number its absolute value.
"""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.decoder._forward_backward import (
    compute_span_probability, find_likely_lengths, run_forward_backward,
)  # fmt: skip
from cython.cimports.hmmtools.decoder._transition_costs import compute_transition_costs
from cython.cimports.hmmtools.decoder.types import (
    ENDS_WORD, FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, SEARCH_TOKEN, STARTS_WORD, TEXT_START,
    UNCONSTRAINED, Lattice, Scorer, Text, Token,
)  # fmt: skip
from cython.cimports.hmmtools.formats.entry_types import FORBIDDEN_ENTRY, WORD_ENTRY
from cython.cimports.hmmtools.model.table_layout import TRANSITION_COUNT
from cython.cimports.hmmtools.native.types import (
    HASH_MULTIPLIER, count_trailing_zeros, floats, i16s, isize, likely, load64, prefetch,
    scale_to_range, u16p, u16s, u32, u64, u64p, u8, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    COMBINING_MARK, DIGIT, LETTER, LINKER, NUMERAL, SENTENCE_BOUNDARY, SPACE,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._punctuation_rules import is_dash
from cython.cimports.hmmtools.segmentation._trie import get_entry_flags
from cython.cimports.hmmtools.segmentation.search_types import (
    MAX_SEARCH_TOKEN_LENGTH, SUBWORD_CACHE_SIZE,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import (
    BUFFER_LENGTH, CONFIDENCE, MERGE_ENTITIES, DecodeBuffer,
)  # fmt: skip
from cython.cimports.libc.string import memcpy

# Tuned on a held-out part of People's Daily, for few missed words and few crossing tokens.
MIN_ALTERNATIVE_PROBABILITY = declare(cython.float, 0.13)  # of an alternative word, in context
MIN_SUBWORD_PROBABILITY = declare(cython.float, 0.93)  # of a subword, in isolation
MIN_PREFIX_PROBABILITY = declare(cython.float, 0.5)  # of two of three characters: 碎花 of 碎花裙
MAX_SUBWORD_LENGTH = declare(isize, 3)
SUBWORD_PREFETCH_DISTANCE = declare(isize, 4)  # tokens that may have search tokens


@cfunc
@nogil
@exceptval(check=False)
def compute_isolated_probability(
    scorer: pointer[Scorer], symbols: u16p, length: isize
) -> cython.float:
    """Return the probability that `length` symbols, as a line of their own, are one word."""
    line, constraints, costs = declare(u16s[32]), declare(u8s[8]), declare(i16s[128])
    marginals, next_probabilities = declare(floats[64]), declare(floats[64])
    text, lattice = declare(Text), declare(Lattice)
    text.symbols, text.transition_costs = line, costs
    text.constraints = text.boundaries = constraints
    stop = TEXT_START + length
    lattice.state_marginals, lattice.next_boundary_probabilities = marginals, next_probabilities
    for i in range(32):
        line[i] = symbols[i - TEXT_START] if TEXT_START <= i < stop else SENTENCE_BOUNDARY
    for i in range(8):
        constraints[i] = UNCONSTRAINED if TEXT_START < i < stop else FORCED_BOUNDARY
    first_costs = costs + TRANSITION_COUNT * TEXT_START
    compute_transition_costs(scorer, line + TEXT_START, length + 1, first_costs)
    run_forward_backward(scorer[0].cost_weights, address(text), TEXT_START, stop + 1, lattice)
    return compute_span_probability(lattice, TEXT_START, stop)


@cfunc
@inline
@nogil
@exceptval(check=False)
def make_subword_key(symbols: u16p, length: isize) -> u64:
    return ~(load64(symbols) << 64 - 16 * length) >> 64 - 16 * length


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_subword_slot(buffer: pointer[DecodeBuffer], key: u64) -> u64p:
    index = scale_to_range(key * HASH_MULTIPLIER, SUBWORD_CACHE_SIZE)
    return buffer[0].search.subword_cache + index


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_subword_probability(
    buffer: pointer[DecodeBuffer], start: isize, length: isize
) -> cython.float:
    """Return `compute_isolated_probability` for a span, in steps of 1/255, through the cache."""
    symbols = buffer[0].text.symbols + start
    key = make_subword_key(symbols, length)
    slot = get_subword_slot(buffer, key)
    if slot[0] >> 8 != key:
        scorer = address(buffer[0].config[0].scorer)
        probability = compute_isolated_probability(scorer, symbols, length)
        slot[0] = key << 8 | cast(u8, 255 * probability)
    return (slot[0] & 255) / 255.0


@cfunc
@nogil
@exceptval(check=False)
def is_likely_subword(buffer: pointer[DecodeBuffer], start: isize, length: isize) -> bint:
    return get_subword_probability(buffer, start, length) > MIN_SUBWORD_PROBABILITY


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_search_lengths(
    buffer: pointer[DecodeBuffer], token: Token, start: isize, end: isize
) -> u32:
    """Return a mask with a bit for the length of each search token at `start`, inside `token`."""
    text, rule_constraints = address(buffer[0].text), buffer[0].search.rule_constraints
    trie = address(buffer[0].config[0].entries)
    classes, code_points = text[0].classes + start, text[0].code_points + start
    lengths: u32 = 0
    max_length: isize = min(MAX_SEARCH_TOKEN_LENGTH, end - start)
    merges_entities: bint = buffer[0].output_flags & MERGE_ENTITIES
    may_be_entity: bint = merges_entities and text[0].reserved[token.start]
    # If the token is more probable than this, no alternative can reach the minimum.
    if may_be_entity or token.probability <= 1 - MIN_ALTERNATIVE_PROBABILITY:
        lengths = find_likely_lengths(
            buffer[0].lattice, start, max_length, MIN_ALTERNATIVE_PROBABILITY
        )
    max_subword_length = min(MAX_SUBWORD_LENGTH, token.stop - start, token.stop - token.start - 1)
    splits_number: bint = classes[0] == classes[-1] == NUMERAL and start > token.start
    if classes[0] <= NUMERAL and not splits_number:
        for length in range(2, max_subword_length + 1):
            if classes[length - 1] > NUMERAL:
                break
            splits_number = classes[length - 1] == classes[length] == NUMERAL
            splits_number &= start + length < token.stop
            if splits_number or rule_constraints[start + length] == FORBIDDEN_BOUNDARY:
                continue
            is_prefix: bint = start == token.start and token.stop == start + 3
            threshold = MIN_PREFIX_PROBABILITY if is_prefix else MIN_SUBWORD_PROBABILITY
            if get_subword_probability(buffer, start, length) > threshold:
                lengths |= 1 << length
    # Omit a bigram between two likely subwords, as 速公 in 高速公路, but not in 干干净净.
    is_doubled: bint = code_points[-1] == code_points[0] and code_points[1] == code_points[2]
    is_between: bint = (start - token.start) % 2 and start + 3 <= token.stop
    if lengths >> 2 & 1 and is_between and not is_doubled:
        left = get_subword_probability(buffer, start - 1, 2)
        right = get_subword_probability(buffer, start + 1, 2)
        lengths &= ~(cast(u32, min(left, right) > MIN_SUBWORD_PROBABILITY) << 2)
    if trie[0].entry_types:
        for length in range(1, max_length + 1):
            stop = start + length
            is_inside: bint = length > 1 and stop <= token.stop
            is_inside = is_inside and rule_constraints[stop] != FORBIDDEN_BOUNDARY
            if is_inside or lengths >> length & 1:
                flags = get_entry_flags(trie, code_points, length)
                lengths |= cast(u32, is_inside and flags & WORD_ENTRY != 0) << length
                lengths &= ~(cast(u32, flags & FORBIDDEN_ENTRY != 0) << length)
    return lengths


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_alphanumeric_class(text: pointer[Text], token: Token, i: isize) -> u8:
    """Return LETTER or DIGIT for such a character of `token`, and 0 for any other index `i`."""
    if not token.start <= i < token.stop:
        return 0
    rule_class = text[0].classes[i]
    if rule_class in (LETTER, COMBINING_MARK, LINKER) or text[0].code_points[i] in (
        ord("'"),
        ord("’"),
    ):
        return LETTER
    return DIGIT if rule_class == DIGIT else 0


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_alphanumeric_parts(text: pointer[Text], token: Token) -> bint:
    """Return whether `token` has a letter and several alphanumeric runs: not C++ or 36.8."""
    has_letter: bint = False
    for i in range(token.start, token.stop):
        has_letter |= text[0].classes[i] == LETTER
    if likely(not has_letter):
        return False
    run_count: isize = 0
    for i in range(token.start, token.stop):
        current = get_alphanumeric_class(text, token, i)
        run_count += current != 0 and current != get_alphanumeric_class(text, token, i - 1)
    return run_count > 1


@cfunc
@nogil
@exceptval(check=False)
def find_alphanumeric_lengths(text: pointer[Text], token: Token, start: isize) -> u32:
    """Return a length mask for the letter or digit run, and the unpunctuated part, at `start`."""
    current = get_alphanumeric_class(text, token, start)
    previous = get_alphanumeric_class(text, token, start - 1)
    if current in (0, previous):
        return 0
    run_length: isize = 1
    while (
        run_length <= MAX_SEARCH_TOKEN_LENGTH
        and get_alphanumeric_class(text, token, start + run_length) == current
    ):
        run_length += 1
    part_length = run_length
    while (
        not previous
        and part_length <= MAX_SEARCH_TOKEN_LENGTH
        and get_alphanumeric_class(text, token, start + part_length)
    ):
        part_length += 1
    return (1 << run_length | 1 << part_length) & (2 << MAX_SEARCH_TOKEN_LENGTH) - 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_negative_number(text: pointer[Text], token: Token) -> bint:
    """Return whether `token` starts with a dash and a digit."""
    if likely(text[0].classes[token.start + 1] != DIGIT):
        return False
    return token.stop > token.start + 1 and is_dash(text[0].code_points[token.start])


@cfunc
@nogil
@exceptval(check=False)
def copy_tokens(buffer: pointer[DecodeBuffer], count: isize) -> pointer[Token]:
    """Return a copy of the token list, in its spare capacity after the longest possible result."""
    copy = buffer[0].tokens + (MAX_SEARCH_TOKEN_LENGTH + 1) * BUFFER_LENGTH
    memcpy(copy, buffer[0].tokens, count * cython.sizeof(Token))
    return copy


@cfunc
@nogil
@exceptval(check=False)
def add_search_tokens(buffer: pointer[DecodeBuffer], count: isize, end: isize) -> isize:
    """Insert the search tokens into the token list, ordered by start, and return the new count."""
    text, tokens = address(buffer[0].text), buffer[0].tokens
    best_tokens = copy_tokens(buffer, count)
    indices = cast(u16p, text[0].backpointers)  # unused after decoding
    index_count: isize = 0
    for k in range(count):  # list the tokens that may have search tokens
        token = best_tokens[k]
        is_certain: bint = token.probability > 1 - MIN_ALTERNATIVE_PROBABILITY
        is_simple: bint = is_certain & (token.stop - token.start < 3)
        indices[index_count] = k
        may_have_more: bint = (not is_simple) | is_negative_number(text, token)
        index_count += may_have_more & (token.flags == STARTS_WORD | ENDS_WORD)
    output_count: isize = 0
    copied_count: isize = 0
    for i in range(index_count):
        ahead = best_tokens + indices[min(i + SUBWORD_PREFETCH_DISTANCE, index_count - 1)]
        for offset in range(5):  # the subwords of a token of up to four characters
            symbols = text[0].symbols + ahead[0].start + offset // 2
            prefetch(get_subword_slot(buffer, make_subword_key(symbols, 2 + offset % 2)))
        run_length = indices[i] + 1 - copied_count
        memcpy(tokens + output_count, best_tokens + copied_count, run_length * cython.sizeof(Token))
        output_count, copied_count = output_count + run_length, copied_count + run_length
        token = best_tokens[indices[i]]
        is_signed: bint = is_negative_number(text, token)
        has_parts = has_alphanumeric_parts(text, token)
        for start in range(token.start, token.stop):
            lengths: u32 = find_alphanumeric_lengths(text, token, start) if has_parts else 0
            may_start: bint = buffer[0].search.rule_constraints[start] != FORBIDDEN_BOUNDARY
            if may_start and text[0].classes[start] != SPACE:
                lengths |= find_search_lengths(buffer, token, start, end)
            suffix_length = token.stop - start
            if suffix_length <= MAX_SEARCH_TOKEN_LENGTH:
                if is_signed and start == token.start + 1:
                    lengths |= 1 << suffix_length  # the sign may be a hyphen, as in 纪要-2025
                if start == token.start:
                    lengths &= ~(cast(u32, 1) << suffix_length)  # the token itself
            while lengths:
                stop = start + count_trailing_zeros(lengths)
                added = tokens + output_count
                added[0].start, added[0].stop = start, stop
                added[0].flags = STARTS_WORD | ENDS_WORD | SEARCH_TOKEN
                if buffer[0].output_flags & CONFIDENCE:
                    added[0].probability = compute_span_probability(buffer[0].lattice, start, stop)
                output_count += 1
                lengths &= lengths - 1
    run_length = count - copied_count
    memcpy(tokens + output_count, best_tokens + copied_count, run_length * cython.sizeof(Token))
    return output_count + run_length
