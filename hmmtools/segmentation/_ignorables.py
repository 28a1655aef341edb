"""Removes ignorable (invisible) characters from the input of the rules and the model.

Each belongs to the token of the preceding character or, after whitespace, of the following one.
These are not removed: one between whitespace, one that joins emoji, and those by which a run
exceeds MAX_RUN_LENGTH.
"""

from cython import bint, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.decoder.types import FORBIDDEN_BOUNDARY, Text
from cython.cimports.hmmtools.native.types import isize, u8p
from cython.cimports.hmmtools.native.unicode import (
    BOM, COMBINING_MARK, IGNORABLE, LF, REGIONAL, SENTENCE_BOUNDARY, SPACE, STANDALONE,
    ZERO_WIDTH_JOINER,
)  # fmt: skip

MAX_RUN_LENGTH = declare(isize, 7)


@cfunc
@inline
@nogil
@exceptval(check=False)
def count_ignorables(classes: u8p, i: isize, end: isize) -> isize:
    """Return the length of the run of ignorables at index `i`, up to MAX_RUN_LENGTH + 1."""
    run_length: isize = 0
    while (
        i + run_length < end
        and classes[i + run_length] == IGNORABLE
        and run_length <= MAX_RUN_LENGTH
    ):
        run_length += 1
    return run_length


@cfunc
@nogil
@exceptval(check=False)
def remove_ignorables(text: pointer[Text], start: isize, end: isize) -> isize:
    """Compact the arrays of `text` from `start`, fill `source_offsets`, and return the new end."""
    source, code_points, offsets = text[0].source, text[0].code_points, text[0].source_offsets
    classes, symbols, constraints = text[0].classes, text[0].symbols, text[0].constraints
    output_index = i = start
    while i < end:
        offsets[output_index], constraints[output_index] = i, constraints[i]
        run_length = count_ignorables(classes, i, end)
        before, after = classes[output_index - 1], classes[i + run_length]
        if run_length and source[i] == BOM and source[i - 1] in (LF, BOM) and before == SPACE:
            # A byte-order mark at the start of a line is not part of the text.
            classes[i], symbols[i] = SPACE, SENTENCE_BOUNDARY
        elif run_length:
            last = source[i + run_length - 1]
            joins_emoji: bint = after == STANDALONE and last == ZERO_WIDTH_JOINER
            is_single_joiner: bint = joins_emoji and run_length == 1
            if run_length > MAX_RUN_LENGTH or REGIONAL in (before, after) or is_single_joiner:
                classes[i] = COMBINING_MARK
            elif before != SPACE:
                constraint = constraints[i + run_length] or constraints[i]
                i += run_length - joins_emoji
                constraints[i] = FORBIDDEN_BOUNDARY if joins_emoji else constraint
                continue
            elif after == SPACE:
                classes[i] = COMBINING_MARK
            else:
                i += run_length
        code_points[output_index] = source[i]
        classes[output_index], symbols[output_index] = classes[i], symbols[i]
        output_index, i = output_index + 1, i + 1
    offsets[output_index] = end
    return output_index
