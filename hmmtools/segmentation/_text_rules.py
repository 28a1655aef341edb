"""The text rules, which hmm-cut(1) lists: they forbid some boundaries and force others.

The caller pads the text with spaces, so the rules may read a little past its end. They read back
no further than `text_start`, or than the two characters of context before it.
"""

from cython import bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import (
    FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, UNCONSTRAINED, Text,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    LOW_BITS, count_trailing_zeros, isize, load64, store64, u32, u32p, u64, u8, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    COMBINING_MARK, DIGIT, INVALID_BYTE, KATAKANA, LETTER, LINKER, NUMERAL, PLAIN, PREPEND,
    PUNCTUATION, REGIONAL, RULE_TRIGGER_BIT, SPACE, STANDALONE, ZERO_WIDTH_JOINER,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._punctuation_rules import (
    get_punctuation_constraint, is_dash, is_minus,
)  # fmt: skip
from cython.cimports.libc.string import memset

MAX_NUMERAL_COUNT = declare(isize, 16)  # Chinese numerals on each side of a decimal point
YEAR_LENGTH = declare(isize, 4)
KEYCAP = declare(u32, 0x20E3)


@cfunc
@inline
@nogil
@exceptval(check=False)
def match_class(packed_classes: u64, rule_class: u64) -> u64:
    """Return the top bit of each of eight bytes (all below 128) that equals `rule_class`."""
    return ~((packed_classes ^ LOW_BITS * rule_class) + LOW_BITS * 127) & LOW_BITS * 128


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_combining(rule_class: u8) -> bint:
    return rule_class in (COMBINING_MARK, LINKER)


@cfunc
@nogil
@exceptval(check=False)
def follows_linker(classes: u8p, min_start: isize, i: isize) -> bint:
    """Return whether `i` is a consonant that a virama among the preceding marks links to them."""
    if classes[i] not in (PLAIN, LETTER):
        return False
    while i > min_start and classes[i - 1] == COMBINING_MARK:
        i -= 1
    return classes[i - 1] == LINKER


@cfunc
@nogil
@exceptval(check=False)
def is_ascii_alphanumeric(code_point: u32) -> bint:
    return ord("a") <= code_point | 32 <= ord("z") or ord("0") <= code_point <= ord("9")


@cfunc
@inline
@nogil
@exceptval(check=False)
def force_boundary(text: pointer[Text], index: isize) -> void:
    """Force a boundary before `index`, unless a rule forbids it."""
    if text[0].constraints[index] != FORBIDDEN_BOUNDARY:
        text[0].constraints[index] = FORCED_BOUNDARY


@cfunc
@nogil
@exceptval(check=False)
def make_word(text: pointer[Text], start: isize, end: isize) -> isize:
    """Make one word of [start, end) and any combining marks after it, and return its end."""
    while is_combining(text[0].classes[end]) or follows_linker(text[0].classes, start, end):
        end += 1
    force_boundary(text, start)
    for index in range(start + 1, end):
        text[0].constraints[index] = FORBIDDEN_BOUNDARY
    force_boundary(text, end)
    return end


@cfunc
@inline
@nogil
@exceptval(check=False)
def join_alphanumerics(classes: u8p, constraints: u8p, i: isize) -> isize:
    """Join up to seven letters and digits at once, none with a combining mark. Return the end."""
    # DIGIT differs from LETTER only in the lowest bit.
    mismatches = load64(classes + i) & ~LOW_BITS ^ LOW_BITS * LETTER
    count: isize = count_trailing_zeros(mismatches | cast(u64, 1) << 56) >> 3
    count -= (count > 0) & (classes[i + count] == COMBINING_MARK)
    mask = (cast(u64, 1) << 8 * count) - 1
    store64(constraints + i, load64(constraints + i) & ~mask | LOW_BITS * FORBIDDEN_BOUNDARY & mask)
    return i + count


@cfunc
@inline
@nogil
@exceptval(check=False)
def join_run(text: pointer[Text], text_start: isize, start: isize) -> isize:
    """Join a run of letters and digits, with the punctuation that belongs to it. Return its end."""
    classes, constraints, code_points = text[0].classes, text[0].constraints, text[0].code_points
    if classes[start] == DIGIT and is_dash(code_points[start - 1]) and start > text_start:
        if is_minus(text, text_start, start - 1):
            constraints[start] = FORBIDDEN_BOUNDARY
        else:
            make_word(text, start - 1, start)
    i = join_alphanumerics(classes, constraints, start + 1)
    while classes[i] != SPACE and classes[i] != PLAIN and code_points[i + 1] != KEYCAP:
        if not LETTER <= classes[i] <= LINKER:
            constraint = get_punctuation_constraint(text, text_start, start, i)
            if constraint == FORCED_BOUNDARY:
                make_word(text, i, i + 1)
            if constraint != FORBIDDEN_BOUNDARY:
                break
        elif code_points[i] == KEYCAP:
            return make_word(text, i - 1, i + 1)
        constraints[i] = FORBIDDEN_BOUNDARY
        i = join_alphanumerics(classes, constraints, i + 1)
    return i


@cfunc
@nogil
@exceptval(check=False)
def find_url_end(text: pointer[Text], start: isize) -> isize:
    """Return the end of a URL, excluding trailing punctuation and unmatched closing brackets."""
    depth: isize = 0
    end = i = start
    while True:
        code_point = text[0].code_points[i]
        if not (32 < code_point < 127 or LETTER <= text[0].classes[i] <= COMBINING_MARK):
            return end
        depth += code_point in (ord("("), ord("["), ord("{"))
        depth -= code_point in (ord(")"), ord("]"), ord("}"))
        if depth < 0 or code_point in (ord('"'), ord("<"), ord(">"), ord("`")):
            return end
        i += 1
        if code_point > 127 or cast(u8, code_point) not in b".,;:!?'([{":
            end = i


@cfunc
@nogil
@exceptval(check=False)
def find_domain_end(code_points: u32p, start: isize) -> isize:
    """Return the end of the domain name at `start`, or 0 if it has no dot."""
    end: isize = 0
    has_dot: bint = False
    i = start
    while (
        is_ascii_alphanumeric(code_points[i])
        or code_points[i] == ord("-")
        or code_points[i] == ord(".") != code_points[i - 1]
    ):
        has_dot |= code_points[i] == ord(".")
        i += 1
        if has_dot and is_ascii_alphanumeric(code_points[i - 1]):
            end = i
    return end


@cfunc
@inline
@nogil
@exceptval(check=False)
def join_address(text: pointer[Text], min_start: isize, start: isize, end: isize) -> isize:
    """If the run [start, end) begins a URL or an email address, make that a word.

    Return the end of the word, or 0. The word may extend back as far as `min_start`.
    """
    chars = text[0].code_points
    if chars[end] == ord(":") and chars[end + 1] == chars[end + 2] == ord("/"):
        # Include the earlier parts of a scheme such as git+ssh.
        while (
            start > min_start + 1
            and chars[start - 1] == ord("+")
            and is_ascii_alphanumeric(chars[start - 2])
        ):
            start -= 1
            while start > min_start and is_ascii_alphanumeric(chars[start - 1]):
                start -= 1
        return make_word(text, start, find_url_end(text, end))
    has_www: bint = chars[start] | 32 == chars[start + 1] | 32 == chars[start + 2] | 32 == ord("w")
    if has_www and chars[start + 3] == ord(".") and end > start + 4:
        return make_word(text, start, find_url_end(text, start))
    if chars[end] in (ord("_"), ord("-"), ord("+")):
        end += 1
    if chars[end] != ord("@") or not (stop := find_domain_end(chars, end + 1)):
        return 0
    for i in range(start - 1, min_start - 1, -1):
        if is_ascii_alphanumeric(chars[i]) or chars[i] == ord("_"):
            start = i
        elif chars[i] > 127 or cast(u8, chars[i]) not in b"._%+-":
            break
    return make_word(text, start, stop)


@cfunc
@nogil
@exceptval(check=False)
def join_cluster(text: pointer[Text], text_start: isize, i: isize) -> isize:
    """Apply the rule for a character that is not a letter or a digit. Return the next index."""
    classes, constraints, code_points = text[0].classes, text[0].constraints, text[0].code_points
    rule_class = classes[i]
    end: isize = i + 1
    is_joined_emoji: bint = rule_class == STANDALONE and code_points[i - 1] == ZERO_WIDTH_JOINER
    is_attached: bint = is_combining(rule_class) or is_joined_emoji
    if is_attached and classes[i - 1] != SPACE:
        constraints[i] = FORBIDDEN_BOUNDARY
    if rule_class == PREPEND and classes[end] != SPACE:
        constraints[end] = FORBIDDEN_BOUNDARY
    elif is_combining(rule_class) and follows_linker(classes, text_start, end):
        constraints[end] = FORBIDDEN_BOUNDARY
    elif rule_class == KATAKANA and classes[end] == KATAKANA:
        constraints[end] = FORBIDDEN_BOUNDARY
    elif code_points[i] == KEYCAP and code_points[i - 1] in (ord("#"), ord("*")) and i > text_start:
        return make_word(text, i - 1, end)
    elif rule_class in (STANDALONE, REGIONAL, INVALID_BYTE):
        end += rule_class == REGIONAL and classes[end] == REGIONAL
        while rule_class == INVALID_BYTE and classes[end] == INVALID_BYTE:
            end += 1
        return make_word(text, i, end)
    return end


@cfunc
@inline
@nogil
@exceptval(check=False)
def join_decimal(text: pointer[Text], text_start: isize, dot: isize) -> void:
    """Join Chinese numerals around a decimal point, but not those of the heading 二．一般规定."""
    classes, start, stop = text[0].classes, dot, dot + 1
    while start > max(text_start, dot - MAX_NUMERAL_COUNT) and classes[start - 1] == NUMERAL:
        start -= 1
    while stop < dot + MAX_NUMERAL_COUNT and classes[stop] == NUMERAL:
        stop += 1
    is_short: bint = dot - start < 3 and text[0].code_points[start] not in (ord("零"), ord("〇"))
    if not (is_short and classes[start - 1] in (SPACE, PUNCTUATION)):
        memset(text[0].constraints + start + 1, FORBIDDEN_BOUNDARY, stop - start - 1)
        force_boundary(text, start)
        if classes[stop] == PLAIN:
            force_boundary(text, stop)


@cfunc
@inline
@nogil
@exceptval(check=False)
def join_dots(text: pointer[Text], text_start: isize, end: isize, i: isize) -> isize:
    """Make one word of the repeated dots or the decimal number at `i`. Return the next index."""
    code_point, stop = text[0].code_points[i], i + 1
    if code_point in (ord("."), ord("．"), ord("。"), ord("·"), ord("…")):
        while stop < end and text[0].code_points[stop] == code_point:
            stop += 1
    if stop > i + 1:
        make_word(text, i, stop)
    elif (
        code_point in (ord("．"), ord("·"))
        and text[0].classes[i - 1] == text[0].classes[stop] == NUMERAL
    ):
        join_decimal(text, text_start, i)
    return stop


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_chinese_digit(text: pointer[Text], i: isize) -> bint:
    """Return whether the character is a numeral from 〇 to 九. U+2F17 is the radical form of 十."""
    return text[0].classes[i] == NUMERAL and text[0].code_points[i] not in (
        ord("十"), 0x2F17, ord("百"), ord("千"), ord("万"), ord("亿"), ord("两"),
    )  # fmt: skip


@cfunc
@nogil
@exceptval(check=False)
def join_chinese_digits(text: pointer[Text], start: isize) -> isize:
    """Join the Chinese digits from `start` if one is 〇, as in 二〇二四. Return the next index.

    ○ counts as a zero only after another digit, since it is also a bullet.
    """
    code_points, stop = text[0].code_points, start
    has_zero: bint = False
    while is_chinese_digit(text, stop):
        if code_points[stop] == ord("○") and stop == start:
            break
        has_zero |= code_points[stop] in (ord("〇"), ord("○"))
        stop += 1
    if has_zero:
        memset(text[0].constraints + start + 1, FORBIDDEN_BOUNDARY, stop - start - 1)
    return max(stop, start + 1)


@cfunc
@nogil
@exceptval(check=False)
def join_mixed_year(text: pointer[Text], text_start: isize, zero_index: isize) -> void:
    """Join a year in Chinese digits whose zeros are typed as 0 or O, as in 二O二四年."""
    code_points, start = text[0].code_points, zero_index
    while start > max(text_start, zero_index - YEAR_LENGTH) and is_chinese_digit(text, start - 1):
        start -= 1
    if not 0 < zero_index - start < YEAR_LENGTH:
        return
    for i in range(zero_index, start + YEAR_LENGTH):
        is_zero: bint = code_points[i] in (
            ord("0"),
            ord("O"),
            ord("o"),
            ord("０"),
            ord("Ｏ"),
            ord("ｏ"),
        )
        if not (is_zero or is_chinese_digit(text, i)):
            return
    if code_points[start + YEAR_LENGTH] == ord("年"):
        memset(text[0].constraints + start + 1, FORBIDDEN_BOUNDARY, YEAR_LENGTH - 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def apply_dot_and_numeral_rules(text: pointer[Text], text_start: isize, end: isize) -> void:
    """Scan 8 at a time for punctuation before punctuation or a numeral, and for numeral pairs."""
    classes = text[0].classes
    i = text_start
    while i < end:
        current, following = load64(classes + i), load64(classes + i + 1)
        mask = match_class(following, PUNCTUATION) | match_class(following, NUMERAL)
        mask &= match_class(current, PUNCTUATION)
        mask |= match_class(current, NUMERAL) & match_class(following, NUMERAL)
        if not mask:
            i += 8
            continue
        i += count_trailing_zeros(mask) >> 3
        if i < end and classes[i] == NUMERAL:
            i = join_chinese_digits(text, i)
        elif i < end:
            i = join_dots(text, text_start, end, i)


@cfunc
@nogil
@exceptval(check=False)
def apply_text_rules(text: pointer[Text], text_start: isize, end: isize) -> void:
    """Set the constraints from `text_start` + 1 to `end`, keeping those that the caller forbade."""
    classes, constraints = text[0].classes, text[0].constraints
    i: isize
    stop: isize
    for i in range(text_start + 1, end + 1):
        is_beside_space: u8 = (classes[i] == SPACE) | (classes[i - 1] == SPACE)
        constraints[i] |= is_beside_space & (
            constraints[i] == UNCONSTRAINED
        )  # FORCED_BOUNDARY is 1
    apply_dot_and_numeral_rules(text, text_start, end)
    min_start: isize = text_start  # no address starts before it, which keeps the time linear
    i = text_start
    while i < end:
        trigger_mask = load64(classes + i) & LOW_BITS * RULE_TRIGGER_BIT
        if not trigger_mask:
            i += 8
            continue
        i += count_trailing_zeros(trigger_mask) >> 3
        if classes[i] not in (LETTER, DIGIT):
            i = join_cluster(text, text_start, i)
            continue
        if classes[i - 1] == NUMERAL:
            join_mixed_year(text, text_start, i)
        start, i = i, join_run(text, text_start, i)
        if stop := join_address(text, min_start, start, i):
            min_start = i = max(i, stop)
