"""The text rules for punctuation beside digits and letters: is it in the word, or a word itself?

`i` is the index of the punctuation, and `start` that of the alphanumeric run before it.
"""

import cython
from cython import bint, cfunc, declare, exceptval, nogil, pointer
from cython.cimports.hmmtools.decoder.types import (
    FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, UNCONSTRAINED, Text,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import isize, u32, u8, u8p
from cython.cimports.hmmtools.native.unicode import DIGIT, LETTER, NUMERAL, PLAIN, SPACE

MAX_COUNTED_RUN = declare(isize, 5)  # a longer run of digits or letters is counted as this
MAX_UNIT_DISTANCE = declare(isize, 12)  # characters within which a range repeats its unit


@cfunc
@nogil
@exceptval(check=False)
def count_adjacent(
    classes: u8p, text_start: isize, i: isize, direction: isize, rule_class: u8
) -> isize:
    """Count the characters of `rule_class` directly after `i` (`direction` 1) or before it (-1)."""
    count: isize = 0
    i += direction
    while count < MAX_COUNTED_RUN and i >= text_start and classes[i] == rule_class:
        count, i = count + 1, i + direction
    return count


@cfunc
@nogil
@exceptval(check=False)
def is_dash(code_point: u32) -> bint:
    return code_point in (ord("-"), 0x2010, 0x2011, 0x2212, 0xFF0D)


@cfunc
@nogil
@exceptval(check=False)
def is_minus(text: pointer[Text], text_start: isize, i: isize) -> bint:
    """Return whether a dash before a digit is a minus sign, unlike those of 10%-20% and 3月-5月."""
    classes, code_points = text[0].classes, text[0].code_points
    previous = code_points[i - 1]
    if classes[i - 1] != PLAIN:
        ends_operand: bint = previous in (ord(")"), ord("%"), 0xFF05, 0xFF09, ord("℃"), ord("°"))
        is_alphanumeric: bint = classes[i - 1] in (DIGIT, LETTER, NUMERAL)
        return not (ends_operand or is_dash(previous) or is_alphanumeric)
    if classes[i - 2] == DIGIT or (
        i - 3 >= text_start and classes[i - 2] != SPACE and classes[i - 3] == DIGIT
    ):
        for k in range(i + 2, i + MAX_UNIT_DISTANCE):
            if classes[k] == SPACE:
                break
            if code_points[k] == previous:
                return False
    return True


@cfunc
@nogil
@exceptval(check=False)
def get_digit_separator_constraint(text: pointer[Text], text_start: isize, i: isize) -> cython.int:
    """Return the constraint around punctuation that has a digit on each side."""
    classes, code_points = text[0].classes, text[0].code_points
    code_point = code_points[i]
    left_length = count_adjacent(classes, text_start, i, -1, DIGIT)
    right_length = count_adjacent(classes, text_start, i, 1, DIGIT)
    previous_separator = code_points[i - left_length - 1]
    stop = i + right_length + 1
    has_next_group: bint = classes[stop] != SPACE and classes[stop + 1] == DIGIT
    next_separator = code_points[stop] if has_next_group else 0
    is_repeated: bint = previous_separator == code_point or next_separator == code_point
    if code_point in (ord("."), 0xFF0E, 0x066B, 0x066C):
        return FORBIDDEN_BOUNDARY
    if code_point == ord(","):  # as in 1,234 and 12,5, but not in the lists 1,2,3 and 4.5,2019
        if (
            left_length > 3
            or previous_separator in (ord("."), ord(":"))
            or next_separator == ord(":")
        ):
            return FORCED_BOUNDARY
        is_decimal: bint = right_length < 3 and not is_repeated and next_separator != ord(".")
        return FORBIDDEN_BOUNDARY if right_length == 3 or is_decimal else FORCED_BOUNDARY
    if code_point in (ord(":"), 0xFF1A):  # a time
        follows_hour: bint = left_length <= 2 or previous_separator == ord("-")
        return FORBIDDEN_BOUNDARY if right_length == 2 and follows_hour else UNCONSTRAINED
    if is_dash(code_point):  # a date, or else a range
        is_month: bint = right_length == 2 and code_points[i + 1] in (ord("0"), ord("1"))
        if left_length == 4 and is_month:
            return FORBIDDEN_BOUNDARY
        return FORBIDDEN_BOUNDARY if is_repeated else FORCED_BOUNDARY
    return FORBIDDEN_BOUNDARY if code_point == ord("/") and is_repeated else UNCONSTRAINED


@cfunc
@nogil
@exceptval(check=False)
def is_file_extension(text: pointer[Text], text_start: isize, start: isize, i: isize) -> bint:
    """Return whether a dot between a digit and a letter is as in file2.txt, not 1.tea2.milk."""
    classes, code_points = text[0].classes, text[0].code_points
    is_in_list: bint = code_points[start - 1] == ord(".") and classes[start - 2] == DIGIT
    is_item_number: bint = count_adjacent(classes, text_start, i, -1, DIGIT) == i - start < 3
    if is_in_list or is_item_number:
        return False
    return count_adjacent(classes, text_start, i, 1, LETTER) < MAX_COUNTED_RUN


@cfunc
@nogil
@exceptval(check=False)
def get_punctuation_constraint(
    text: pointer[Text], text_start: isize, start: isize, i: isize
) -> cython.int:
    """Return the constraint around the punctuation at `i`; FORBIDDEN_BOUNDARY joins it."""
    classes, code_points = text[0].classes, text[0].code_points
    code_point, before, after = code_points[i], classes[i - 1], classes[i + 1]
    # Superscripts and subscripts: m², H₂O
    if code_point in (0xB2, 0xB3, 0xB9) or 0x2070 <= code_point <= 0x208E:
        return FORBIDDEN_BOUNDARY
    if code_point == ord("+") and after != LETTER:  # C++
        is_first_plus: bint = before == LETTER and code_points[i + 1] == code_point
        if is_first_plus or (code_points[i - 1] == code_point and classes[i - 2] == LETTER):
            precedes_letter: bint = is_first_plus and classes[i + 2] == LETTER
            return UNCONSTRAINED if precedes_letter else FORBIDDEN_BOUNDARY
    if code_point == ord("#") and i == start + 1 and after != LETTER:  # C#, and the notes A# to G#
        lowercase = code_points[start] | 32
        return FORBIDDEN_BOUNDARY if ord("a") <= lowercase <= ord("j") else UNCONSTRAINED
    if after not in (LETTER, DIGIT):
        return FORBIDDEN_BOUNDARY if code_point == ord("_") == code_points[i + 1] else UNCONSTRAINED
    if code_point in (0xFF0C, 0x3001, 0x3002, 0xFF1B, 0xFF01, 0xFF1F, ord(";")):
        return FORCED_BOUNDARY
    if code_point == ord("_"):
        return FORBIDDEN_BOUNDARY
    if before == DIGIT and after == DIGIT:
        return get_digit_separator_constraint(text, text_start, i)
    if is_dash(code_point):  # IL-6, Wi-Fi
        return FORBIDDEN_BOUNDARY
    if after == LETTER and before == DIGIT and code_point == ord("."):
        if is_file_extension(text, text_start, start, i):
            return FORBIDDEN_BOUNDARY
        return FORCED_BOUNDARY
    if after == LETTER and before != DIGIT and code_point in (ord("."), ord("'"), 0x2019):
        return FORBIDDEN_BOUNDARY
    return FORCED_BOUNDARY if code_point == ord(",") else UNCONSTRAINED
