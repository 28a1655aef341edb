"""Converts boundaries to a token list, and filters that list."""

import cython
from cython import bint, cast, cfunc, exceptval, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import (
    CONTROL, DROPPED, ENDS_WORD, STARTS_WORD, Text, Token, is_whole_word,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import isize, likely, u32, u8p
from cython.cimports.hmmtools.native.unicode import CR, PUNCTUATION, SPACE, TAB


@cfunc
@nogil
@exceptval(check=False)
def list_tokens(
    text: pointer[Text], text_start: isize, end: isize, with_controls: bint, tokens: pointer[Token]
) -> isize:
    """Fill `tokens` with the words and, if `with_controls`, each of TAB to CR. Return the count.

    The first loop has no branch: it writes a stop at every character, and counts it at a boundary.
    """
    boundaries, classes, code_points = text[0].boundaries, text[0].classes, text[0].code_points
    last: pointer[Token] = tokens
    for i in range(text_start + 1, end + 1):
        last[0].stop = i
        last += boundaries[i]
    control_count: u32 = CR - TAB + 1 if with_controls else 0
    token: pointer[Token] = tokens
    start = text_start
    for k in range(last - tokens):
        stop: isize = tokens[k].stop
        token[0].start, token[0].stop, token[0].flags = start, stop, STARTS_WORD | ENDS_WORD
        if likely(classes[stop - 1] != SPACE):
            token += 1
        elif cast(u32, code_points[stop - 1] - TAB) < control_count:
            token[0].flags |= CONTROL
            token += 1
        start = stop
    count: isize = token - tokens
    if start < end:
        token[0].start, token[0].stop, token[0].flags = start, end, STARTS_WORD
        count += 1
    if count and not boundaries[text_start] and tokens[0].start == text_start:
        tokens[0].flags &= ~cast(u32, STARTS_WORD)
    return count


@cfunc
@nogil
@exceptval(check=False)
def mark_punctuation(classes: u8p, tokens: pointer[Token], count: isize) -> void:
    """Flag as DROPPED each complete token that consists of punctuation."""
    for k in range(count):
        token = tokens[k]
        i: isize = token.start
        while i < token.stop and classes[i] == PUNCTUATION:
            i += 1
        tokens[k].flags |= DROPPED * ((i == token.stop) & is_whole_word(token))


@cfunc
@nogil
@exceptval(check=False)
def mark_by_tag(tag_filter: u8p, tokens: pointer[Token], count: isize) -> void:
    """Flag as DROPPED each token, except CONTROL tokens, whose tag is zero in `tag_filter`."""
    for k in range(count):
        tokens[k].flags |= DROPPED * (not (tag_filter[tokens[k].tag] | tokens[k].flags & CONTROL))


@cfunc
@nogil
@exceptval(check=False)
def remove_tokens(tokens: pointer[Token], count: isize, flags: cython.int) -> isize:
    """Remove the tokens that have any of `flags`, and return the new count."""
    output_count: isize = 0
    for k in range(count):
        # Read the flags before the copy, so that the load does not wait for the store.
        is_retained: bint = tokens[k].flags & flags == 0
        tokens[output_count] = tokens[k]
        output_count += is_retained
    return output_count
