"""Lists the entities of a buffer: the model's names, and the matches of the pattern types.

A match is tried at each pair of characters that can start one, and reads a bounded number of
characters after its first word, so the time is linear.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import cython
from cython import bint, cast, cfunc, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import (
    CONTROL, STARTS_WORD, TEXT_START, Token,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import isize, retain_buffer, u16p, u32, u32p, u8p
from cython.cimports.hmmtools.native.unicode import LF
from cython.cimports.hmmtools.ner.types import (
    BEFORE_LENGTH, EXCEPTION_RULE, KEEP_BOTH, MATCH_WINS_TIE, MAX_MATCH_LENGTH, NAME_WINS_TIE,
    PatternMatcher, WordEdges,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import BUFFER_LENGTH, DecodeBuffer
from cython.cimports.libc.string import memset

from hmmtools.native.memory import allocate_zeros

if TYPE_CHECKING:
    from hmmtools.ner.entity_types import TypeSelection

OVERLAP_POLICIES = {"match": MATCH_WINS_TIE, "name": NAME_WINS_TIE, "both": KEEP_BOTH}


@cfunc
def init_matcher(
    matcher: pointer[PatternMatcher], selection: TypeSelection, owned_buffers: list[object]
) -> void:
    matcher[0].selected_tags = cast(u8p, retain_buffer(owned_buffers, selection.selected_tags))
    matcher[0].overlap_policy = OVERLAP_POLICIES[selection.overlap_policy]
    matcher[0].search_start = matcher[0].covered_end = TEXT_START
    capacity: isize = BUFFER_LENGTH + 2 * MAX_MATCH_LENGTH
    tokens = allocate_zeros(3 * capacity * cython.sizeof(Token), dense=False)
    matcher[0].names = cast(pointer[Token], retain_buffer(owned_buffers, tokens))
    matcher[0].entities = matcher[0].names + capacity
    if (tables := selection.pattern_tables) is None:
        return
    matcher[0].transitions = cast(u16p, retain_buffer(owned_buffers, tables.transitions))
    matcher[0].symbol_count = tables.symbol_count
    matcher[0].rule_types = cast(u8p, retain_buffer(owned_buffers, tables.rule_types))
    symbols = retain_buffer(owned_buffers, tables.character_symbols)
    matcher[0].character_symbols = cast(u16p, symbols)
    matcher[0].first_pairs = cast(u8p, retain_buffer(owned_buffers, tables.first_pairs))
    symbols = retain_buffer(owned_buffers, tables.pack_word_symbols(selection.tag_names))
    matcher[0].edges_by_tag = cast(pointer[WordEdges], symbols)
    matcher[0].tag_count = len(selection.tag_names)
    edges = bytearray(capacity * cython.sizeof(WordEdges))
    matcher[0].edges = cast(pointer[WordEdges], retain_buffer(owned_buffers, edges))


@cfunc
@inline
@nogil
@exceptval(check=False)
def mark_word_edges(matcher: pointer[PatternMatcher], buffer: pointer[DecodeBuffer]) -> void:
    """Fill `edges`. Past the final words of a long line, any word may start or end anywhere."""
    edges, edges_by_tag, end = matcher[0].edges, matcher[0].edges_by_tag, buffer[0].source_end
    memset(edges, 0, (end + 1) * cython.sizeof(WordEdges))
    tokens, count = buffer[0].tokens, buffer[0].token_count
    for k in range(count):
        word_edges = edges_by_tag[tokens[k].tag]
        edges[tokens[k].start].start, edges[tokens[k].stop].end = word_edges.start, word_edges.end
    if count and not tokens[0].flags & STARTS_WORD:  # a word that is longer than the buffer
        edges[tokens[0].start].start = 0
    unknown_edges = edges_by_tag[matcher[0].tag_count]
    edges[end].start = unknown_edges.start
    for index in range(end + 1, end + MAX_MATCH_LENGTH + 2):
        edges[index] = unknown_edges


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_symbol(character_symbols: u16p, code_point: u32) -> isize:
    return character_symbols[min(code_point, cast(u32, 0xFFFF))]


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_competing(matcher: pointer[PatternMatcher], rule_type: isize) -> bint:
    """For masks, a type that is not selected hides no match, such as a phone number in a URL."""
    if matcher[0].overlap_policy != KEEP_BOTH or rule_type == EXCEPTION_RULE:
        return True
    return matcher[0].selected_tags[matcher[0].tag_count + rule_type]


@cfunc
@inline
@nogil
@exceptval(check=False)
def match_longest(matcher: pointer[PatternMatcher], text: u32p, start: isize) -> Token:
    """Return the longest match at `start`, or an empty token."""
    transitions, symbol_count = matcher[0].transitions, matcher[0].symbol_count
    match = Token(start, start, 0, 0, 1)
    is_in_first_word: bint = matcher[0].edges[start].start != 0
    limit: isize = start + MAX_MATCH_LENGTH
    index: isize = start - BEFORE_LENGTH
    state: isize = 1
    while state and index <= limit:
        edges = matcher[0].edges[index]
        if index >= start:  # the words of the context play no part
            if edges.end:
                state = transitions[symbol_count * state + edges.end]
                is_in_first_word &= index == start
            if edges.start:
                state = transitions[symbol_count * state + edges.start]
            limit += is_in_first_word
        symbol = get_symbol(matcher[0].character_symbols, text[index])
        state = transitions[symbol_count * state + symbol]
        if (rule_type := matcher[0].rule_types[state]) and is_competing(matcher, rule_type):
            # The character at `index` is the context after the match.
            match.stop, match.tag = index, matcher[0].tag_count + rule_type
        index += 1
    return match


@cfunc
@inline
@nogil
@exceptval(check=False)
def append_entity(matcher: pointer[PatternMatcher], entity: Token, is_match: bint) -> void:
    """Append `entity`, which starts no earlier than the last one, and resolve their overlap."""
    policy, count = matcher[0].overlap_policy, matcher[0].entity_count
    if policy != KEEP_BOTH:
        if entity.start < matcher[0].covered_end:
            return
        if count and entity.start < matcher[0].entities[count - 1].stop:
            last = matcher[0].entities[count - 1]
            wins_tie: bint = is_match == (policy == MATCH_WINS_TIE)
            if entity.stop - entity.start + wins_tie <= last.stop - last.start:
                return
            count -= 1
    matcher[0].entities[count], matcher[0].entity_count = entity, count + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_first_pair(
    matcher: pointer[PatternMatcher], text: u32p, start: isize, end: isize
) -> isize:
    """Return the first index from `start` at which a match can start, or `end`."""
    character_symbols, first_pairs = matcher[0].character_symbols, matcher[0].first_pairs
    symbol_count, symbol = matcher[0].symbol_count, get_symbol(character_symbols, text[start])
    for index in range(start, end):
        next_symbol = get_symbol(character_symbols, text[index + 1])
        if first_pairs[symbol_count * symbol + next_symbol]:
            return index
        symbol = next_symbol
    return end


@cfunc
@nogil
@exceptval(check=False)
def find_next_match(matcher: pointer[PatternMatcher], text: u32p, end: isize) -> Token:
    """Return the next match of a selected type that starts before `end`, or a token at `end`."""
    index: isize = matcher[0].search_start if matcher[0].transitions else end
    while index < end and (index := find_first_pair(matcher, text, index, end)) < end:
        match = match_longest(matcher, text, index)
        index = max(match.stop, index + 1)
        if match.stop > match.start and matcher[0].selected_tags[match.tag]:
            matcher[0].search_start = index
            return match
    matcher[0].search_start = index
    return Token(end, end, 0, 0, 1)


@cfunc
@nogil
@exceptval(check=False)
def list_entities(matcher: pointer[PatternMatcher], buffer: pointer[DecodeBuffer]) -> void:
    """Fill `entities` from the final tokens of `buffer`. The last may end after `source_end`."""
    text, end, names = buffer[0].text.source, buffer[0].source_end, matcher[0].names
    matcher[0].entity_count = 0
    if end == TEXT_START:
        return
    name_count: isize = 0
    tokens, selected_tags = buffer[0].tokens, matcher[0].selected_tags
    for k in range(buffer[0].token_count):
        is_listed: bint = selected_tags[tokens[k].tag]
        if tokens[k].flags & CONTROL:
            is_listed = text[tokens[k].start] == LF
        if is_listed:
            names[name_count] = tokens[k]
            name_count += 1
    if matcher[0].transitions:
        mark_word_edges(matcher, buffer)
    match = find_next_match(matcher, text, end)
    name_index: isize = 0
    while name_index < name_count or match.start < end:
        if name_index < name_count and names[name_index].start < match.start:
            append_entity(matcher, names[name_index], False)
            name_index += 1
        else:
            append_entity(matcher, match, True)
            match = find_next_match(matcher, text, end)
    if matcher[0].entity_count:
        matcher[0].covered_end = matcher[0].entities[matcher[0].entity_count - 1].stop
    matcher[0].covered_end = max(matcher[0].covered_end - end, 0) + TEXT_START  # after the shift
    matcher[0].search_start -= end - TEXT_START
