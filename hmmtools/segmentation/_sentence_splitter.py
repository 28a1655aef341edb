"""Splits a string into sentences at its punctuation and line breaks, in linear time."""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.cpython.unicode import PyUnicode_Substring
from cython.cimports.hmmtools.native.types import get_buffer_pointer, isize, isizes, u16s, u32, u32p
from cython.cimports.hmmtools.native.unicode import is_space
from cython.cimports.hmmtools.segmentation._text_rules import is_ascii_alphanumeric
from cython.cimports.hmmtools.segmentation.sentence_types import (
    CLAUSE_SEPARATOR, CLOSER, ELLIPSIS_PART, LINE_BREAK, MATCHED_CLOSER, MAX_PHRASE_LENGTH, OPENER,
    PAIR_ID_MASK, PERIOD, QUOTE_OPENER, SCANNER_PADDING, SPEECH_INTRODUCER, TERMINATOR,
    TITLE_OPENER, URL_INITIAL, SentenceScanner, copy_code_points,
)  # fmt: skip
from cython.cimports.libc.string import memset

CHARACTER_FLAGS = declare(u16s[65536])  # by code point


@cfunc
def add_character_flags(characters: str, flags: cython.int) -> void:
    for character in characters:
        CHARACTER_FLAGS[ord(character)] |= flags


@cfunc
def fill_character_flags() -> void:
    pairs: str = '“”‘’「」『』＂＂""（）()【】[]［］《》〈〉〔〕'
    for index in range(len(pairs)):
        CHARACTER_FLAGS[ord(pairs[index])] |= index // 2 | (CLOSER if index % 2 else OPENER)
    add_character_flags('“‘「『＂"', QUOTE_OPENER)
    add_character_flags("《〈", TITLE_OPENER)
    add_character_flags("。｡！？!?‼⁇⁈⁉", TERMINATOR)
    add_character_flags("….", ELLIPSIS_PART)
    add_character_flags(".．", PERIOD)
    add_character_flags("，,、；;：:", CLAUSE_SEPARATOR)
    add_character_flags("：:，,", SPEECH_INTRODUCER)
    add_character_flags(":w", URL_INITIAL)
    add_character_flags("\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029", LINE_BREAK)  # as in str.splitlines


fill_character_flags()


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_character_flags(code_point: u32) -> cython.int:
    return CHARACTER_FLAGS[min(code_point, cast(u32, 0xFFFF))]


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_ascii_lowercase(code_point: u32) -> bint:
    return ord("a") <= code_point <= ord("z")


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_ascii_prefix(text: u32p, prefix: cython.p_char) -> bint:
    index: isize = 0
    while prefix[index] and text[index] == prefix[index]:
        index += 1
    return not prefix[index]


@cfunc
@nogil
@exceptval(check=False)
def skip_whitespace(text: u32p, index: isize, end: isize) -> isize:
    while index < end and is_space(text[index]):
        index += 1
    return index


@cfunc
@nogil
@exceptval(check=False)
def trim_whitespace(text: u32p, start: isize, end: isize) -> isize:
    """Return the end of [start, end) without its trailing whitespace."""
    while end > start and is_space(text[end - 1]):
        end -= 1
    return end


@cfunc
def match_delimiters(scanner: pointer[SentenceScanner], index: isize, length: isize) -> isize:
    """Fill `pair_marks` for the line that starts at `index`, and return its end."""
    text = scanner[0].text
    opener_indices: list[int] = []
    open_counts = declare(isizes[16])  # by pair id
    memset(open_counts, 0, cython.sizeof(open_counts))
    while index < length and not (flags := get_character_flags(text[index])) & LINE_BREAK:
        if flags & CLOSER and open_counts[flags & PAIR_ID_MASK]:
            pair_id: isize = -1
            while pair_id != flags & PAIR_ID_MASK:  # discards the inner openers that never closed
                opener_index: isize = opener_indices.pop()
                pair_id = get_character_flags(text[opener_index]) & PAIR_ID_MASK
                open_counts[pair_id] -= 1
            scanner[0].pair_marks[index] = MATCHED_CLOSER
            if index - opener_index - 1 <= MAX_PHRASE_LENGTH:
                scanner[0].pair_marks[opener_index] = index - opener_index
        elif flags & OPENER:
            opener_indices.append(index)
            open_counts[flags & PAIR_ID_MASK] += 1
        index += 1
    return index


@cfunc
@inline
@nogil
@exceptval(check=False)
def open_phrase(scanner: pointer[SentenceScanner], index: isize) -> void:
    """Record the end of the pair that opens at `index`, unless it is a sentence or speech."""
    text, start = scanner[0].text, scanner[0].sentence_start
    flags, previous_end = get_character_flags(text[index]), trim_whitespace(text, start, index)
    is_introduced: bint = get_character_flags(text[previous_end - 1]) & SPEECH_INTRODUCER
    end: isize = index + scanner[0].pair_marks[index] + 1
    if flags & QUOTE_OPENER:
        if previous_end > start and not is_introduced:
            scanner[0].quote_end = max(scanner[0].quote_end, end)
    elif previous_end > start or flags & TITLE_OPENER:
        scanner[0].bracket_end = max(scanner[0].bracket_end, end)


@cfunc
@inline
@nogil
@exceptval(check=False)
def skip_url(text: u32p, index: isize) -> isize:
    """Return the end of the part of a URL that starts at `index`, or `index` if there is none.

    A query is recognized by itself, since its URL may have characters other than ASCII.
    """
    end: isize = index
    if has_ascii_prefix(text + index, b"://") or has_ascii_prefix(text + index, b"www."):
        index += 3 if text[index] == ord(":") else 4
        while ord("!") <= text[index] <= ord("~"):
            if is_ascii_alphanumeric(text[index]) or text[index] in (ord("/"), ord("=")):
                end = index + 1
            index += 1
    elif text[index] == ord("?"):
        index += 1
        while is_ascii_alphanumeric(text[index]) or text[index] == ord("_"):
            index += 1
        end += index > end + 1 and text[index] == ord("=")
    return end


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_final_period(scanner: pointer[SentenceScanner], index: isize) -> bint:
    """A period ends a sentence after a word, but not after an initial, a title or a number."""
    text, previous = scanner[0].text, scanner[0].text[index - 1]
    if is_ascii_lowercase(previous) and is_ascii_lowercase(text[index - 2]):
        if has_ascii_prefix(text + index - 3, b"Mrs") or has_ascii_prefix(
            text + index - 4, b"Prof"
        ):
            return False
    elif not (0x3400 <= previous <= 0x9FFF or get_character_flags(previous) & CLOSER):
        return False
    index += 1
    while get_character_flags(text[index]) & CLOSER:
        index += 1
    next_start = skip_whitespace(text, index, scanner[0].line_end)
    return index < next_start < scanner[0].line_end and not is_ascii_lowercase(text[next_start])


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_marks_end(scanner: pointer[SentenceScanner], index: isize) -> isize:
    """Return the end of the final punctuation at `index`, or `index` if there is none."""
    text, flags = scanner[0].text, get_character_flags(scanner[0].text[index])
    if flags & TERMINATOR or text[index] == ord("…") or has_ascii_prefix(text + index, b"..."):
        while get_character_flags(text[index]) & (TERMINATOR | ELLIPSIS_PART):
            index += 1
    elif flags & PERIOD and is_final_period(scanner, index):
        index += 1
    return index


@cfunc
@inline
@nogil
@exceptval(check=False)
def close_sentence(scanner: pointer[SentenceScanner], start: isize, stop: isize) -> isize:
    """Return the end of the sentence whose final punctuation is [start, stop), or 0 if it goes on.

    The sentence includes the closers after it, whose openers may be in an earlier line.
    """
    text = scanner[0].text
    end: isize = stop
    while (
        scanner[0].pair_marks[end] == MATCHED_CLOSER
        or get_character_flags(text[end]) & (OPENER | CLOSER) == CLOSER
    ):
        end += 1
    has_full_stop: bint = False
    is_ellipsis: bint = stop > start + 1 or text[start] == ord("…")
    for index in range(start, stop):
        has_full_stop |= text[index] == ord("。")
        is_ellipsis &= not get_character_flags(text[index]) & TERMINATOR
    # A quotation with a full stop is speech, even if no colon introduces it.
    if end <= scanner[0].bracket_end or (end <= scanner[0].quote_end and not has_full_stop):
        return 0
    next_start = skip_whitespace(text, end, scanner[0].line_end)
    is_pause: bint = is_ellipsis and next_start == stop
    is_continued: bint = get_character_flags(text[next_start]) & (CLAUSE_SEPARATOR | TERMINATOR)
    return 0 if is_pause or is_continued else end


@cfunc
@nogil
@exceptval(check=False)
def find_sentence_end(scanner: pointer[SentenceScanner]) -> isize:
    """Return the end of the sentence at `sentence_start`, which is at most `line_end`."""
    text = scanner[0].text
    index: isize = scanner[0].sentence_start - 1
    skipped_end: isize = 0  # of the last URL, or of punctuation that ended no sentence
    while (index := index + 1) < scanner[0].line_end:
        flags = get_character_flags(text[index])
        if flags & OPENER and 0 < scanner[0].pair_marks[index] < MATCHED_CLOSER:
            open_phrase(scanner, index)
        elif flags & (TERMINATOR | ELLIPSIS_PART | PERIOD | URL_INITIAL) and index >= skipped_end:
            if (skipped_end := skip_url(text, index)) > index:
                continue
            skipped_end = find_marks_end(scanner, index)
            if skipped_end > index and (end := close_sentence(scanner, index, skipped_end)):
                return end
    return scanner[0].line_end


def find_sentences(source: object) -> list[tuple[str, int, int]]:
    """Return the sentences of the str `source`, with their offsets."""
    string = cast(str, source)  # a parameter of that type would reject a subclass
    length: isize = len(string)
    capacity: isize = length + 2 * SCANNER_PADDING
    memory = bytearray(5 * capacity)
    text: u32p = cast(u32p, get_buffer_pointer(memory)) + SCANNER_PADDING
    copy_code_points(string, text, length, False)
    scanner = SentenceScanner(text, get_buffer_pointer(memory) + 4 * capacity, 0, 0, 0, 0)
    sentences: list[tuple[str, int, int]] = []
    start: isize = 0
    while (start := skip_whitespace(text, start, length)) < length:
        if start >= scanner.line_end:
            if text[start] == 0xFEFF:  # a byte order mark
                start += 1
                continue
            scanner.line_end = match_delimiters(address(scanner), start, length)
        scanner.sentence_start = start
        end = trim_whitespace(text, start, find_sentence_end(address(scanner)))
        sentences.append((PyUnicode_Substring(string, start, end), start, end))
        start = end
    return sentences
