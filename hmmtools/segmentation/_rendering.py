# build: avx2
"""Writes segmented text as UTF-8: as words, as words with labels, or as JSON.

Most output is written from the token list. Plain words, the common case, are written directly from
the boundaries, with no branch at the end of a word.

A WriterState has what is needed to resume in the middle of a line or of a word. Each write_*
function returns the new end of `output`. It may overwrite up to 32 bytes past that end, and reads
the delimiter 16 bytes at a time.
"""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import (
    CHUNK_LENGTH, CONTROL, ENDS_WORD, SEARCH_TOKEN, STARTS_WORD, TEXT_START, Text, Token,
    is_whole_word,
)  # fmt: skip
from cython.cimports.hmmtools.io._utf8 import write_number
from cython.cimports.hmmtools.native.simd128 import load_lanes, store_lanes
from cython.cimports.hmmtools.native.types import (
    LOW_BITS, find_code_point, isize, likely, load64, store64, u32, u32p, u32s, u64, u64s, u8, u8p,
    u8s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import CR, LF, SPACE, SURROGATE_ESCAPE, TAB
from cython.cimports.hmmtools.segmentation.code_point_lanes import (
    code_point_quad, count_three_byte_lanes, load_code_points, store_three_byte_lanes,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation._folding import fold_code_points, fold_text
from cython.cimports.hmmtools.segmentation._tokens import list_tokens
from cython.cimports.hmmtools.segmentation.output_types import (
    JSON_FORMAT, TAGS_FORMAT, WORDS_FORMAT, WriterState,
)  # fmt: skip
from cython.cimports.hmmtools.segmentation.types import BM25, DecodeBuffer, to_ten_thousandths
from cython.cimports.libc.string import memcpy, memset

VERTICAL_TAB = declare(u32, 11)  # whitespace that is left out of the output
HEX_DIGITS = declare(u8p, cast(u8p, b"0123456789abcdef"))
# By code point >> 11: whether the UTF-8 has three bytes. Block 27 has the surrogates.
THREE_BYTE_BLOCKS = declare(u8s[544], [0 < block < 32 and block != 27 for block in range(544)])
# The bytes of /S, /BE, /BME, ..., by word length.
SHORT_BMES_LABELS = declare(
    u64s[8],
    [int.from_bytes(b"/B" + b"M" * (n - 2) + b"E" if n > 1 else b"/S", "little") for n in range(8)],
)
# The ASCII digits of 0 to 999, with the digit count in the highest byte.
SHORT_NUMBERS = declare(
    u64s[1000], [int.from_bytes(b"%d" % n, "little") | len(b"%d" % n) << 56 for n in range(1000)]
)


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_utf8_size(code_point: u32) -> u32:
    """Return the size in bytes of a code point below 2**16; 1 for a surrogate-escaped byte."""
    is_escaped: bint = code_point >> 11 == SURROGATE_ESCAPE >> 11
    return 1 if is_escaped else 1 + (code_point >= 0x80) + (code_point >= 0x800)


@cfunc
@inline
@nogil
@exceptval(check=False)
def encode_utf8(code_point: u32, size: u32) -> u32:
    """Return the `size` bytes (1 to 3) of a code point's UTF-8, as a little-endian integer."""
    tail: u32 = 0x8080 | code_point >> 6 & 0x3F | (code_point & 0x3F) << 8  # the last two bytes
    short_encoding: u32 = tail | 0xC0 if size == 2 else code_point & 0xFF
    return 0xE0 | code_point >> 12 | tail << 8 if size == 3 else short_encoding


@cfunc
@inline
@nogil
@exceptval(check=False)
def has_three_bytes(code_point: u32) -> bint:
    """Return whether the UTF-8 has three bytes, as for Chinese and its punctuation."""
    return THREE_BYTE_BLOCKS[code_point >> 11]


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_code_point(output: u8p, code_point: u32) -> u8p:
    if likely(has_three_bytes(code_point)):
        store64(output, encode_utf8(code_point, 3))
        return output + 3
    if likely(code_point < 0x10000):
        store64(output, encode_utf8(code_point, get_utf8_size(code_point)))
        return output + get_utf8_size(code_point)
    tail: u32 = encode_utf8(code_point & 0xFFF, 3) >> 8  # the last two of four bytes
    store64(output, 0x80F0 | code_point >> 18 | code_point >> 4 & 0x3F00 | tail << 16)
    return output + 4


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_short_word(output: u8p, code_points: u32p, length: isize) -> bint:
    """Write four code points as three bytes each; return whether that is right for `length`.

    It is for most words, so their lengths cause no unpredictable branch.
    """
    quad: code_point_quad = load_code_points(code_points)
    payload: code_point_quad = quad >> 12 | quad << 2 & 0x3F00 | quad << 16 & 0x3F0000
    store_three_byte_lanes(output, payload | 0x8080E0)
    return cast(u64, length) <= count_three_byte_lanes(quad)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_text(output: u8p, code_points: u32p, start: isize, stop: isize) -> u8p:
    if likely(write_short_word(output, code_points + start, stop - start)):
        return output + 3 * (stop - start)
    for i in range(start, stop):
        output = write_code_point(output, code_points[i])
    return output


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_delimiter(output: u8p, delimiter: u8p, size: isize, is_enabled: isize) -> u8p:
    """Copy `size` bytes, and advance `output` past them only if `is_enabled` is 1 (not 0)."""
    store_lanes(output, load_lanes(delimiter))
    if not likely(size <= 16):
        memcpy(output, delimiter, size)
    return output + (size & -is_enabled)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_pos_label(labels: u8p, offsets: u32p, output: u8p) -> u8p:
    """Write the text from `offsets[0]` to `offsets[1]` of `labels`."""
    return write_delimiter(output, labels + offsets[0], offsets[1] - offsets[0], 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_bmes_labels(output: u8p, length: isize) -> u8p:
    """Write /S or /BM...E for a word of `length` characters."""
    if length < 8:
        store64(output, SHORT_BMES_LABELS[length])
    else:
        memset(output, ord("M"), length)
        output[0], output[1], output[length] = ord("/"), ord("B"), ord("E")
    return output + length + 1


@cfunc
@inline
@nogil
@exceptval(check=False)
def is_output_control(code_point: u32) -> u8:
    return (code_point == TAB) | (code_point == LF) | (code_point == CR)


@cfunc
@inline
@nogil
@exceptval(check=False)
def propagate_indentation(is_skipped: u8p, follows_word: u8p, length: isize) -> void:
    """Clear `follows_word` after each skipped space at which it is clear, as in an indentation.

    Eight positions are processed at once: a 1 added to a run of 255s carries to the run's end.
    """
    store64(is_skipped + length, 0)
    carry: u64 = 0
    for i in range(length // 8 + 1):
        spaces: u64 = 255 * load64(is_skipped + 8 * i)
        no_word: u64 = ~load64(follows_word + 8 * i) & LOW_BITS | carry
        no_word = ((no_word + spaces) ^ spaces) & LOW_BITS
        store64(follows_word + 8 * i, no_word ^ LOW_BITS)
        carry = (no_word & spaces) >> 56


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_plain_chunk(
    writer: pointer[WriterState],
    text: Text,
    output_text: u32p,
    start: isize,
    length: isize,
    output: u8p,
) -> u8p:
    """Write up to CHUNK_LENGTH code points below 2**16, with a delimiter of one byte.

    The loops are separate and have no branches, so that the compiler vectorizes them.
    """
    code_points = output_text + start
    classes, boundaries = text.classes + start, text.boundaries + start
    is_skipped, follows_word = declare(u8s[520]), declare(u8s[520])
    encodings, sizes = declare(u32s[512]), declare(u32s[512])
    follows_word[0] = writer[0].after_word
    for i in range(length):
        follows_word[i + 1] = is_output_control(code_points[i]) ^ 1
    has_indentation: u8 = 0
    for i in range(length):
        is_skipped[i] = (classes[i] == SPACE) & boundaries[i] & follows_word[i + 1]
        has_indentation |= is_skipped[i] & ~follows_word[i]
    if has_indentation:
        propagate_indentation(is_skipped, follows_word, length)
    delimiter: u32 = writer[0].delimiter[0]
    for i in range(length):
        size = get_utf8_size(code_points[i])
        encoding = encode_utf8(code_points[i], size)
        has_delimiter: u32 = boundaries[i] & follows_word[i] & follows_word[i + 1]
        encodings[i] = encoding << 8 | delimiter if has_delimiter else encoding
        keep_mask: u32 = cast(u32, is_skipped[i]) - 1  # all ones, or none
        sizes[i] = (size + has_delimiter) & keep_mask
    for i in range(length):
        memcpy(output, encodings + i, 4)
        output += sizes[i]
    writer[0].after_word = follows_word[length]
    return output


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_token(writer: pointer[WriterState], source: u32p, token: Token, output: u8p) -> u8p:
    """Write a token, or a part of a long one, with its delimiter and labels."""
    has_delimiter: isize = token.flags & STARTS_WORD & writer[0].after_word
    output = write_delimiter(output, writer[0].delimiter, writer[0].delimiter_size, has_delimiter)
    output = write_text(output, source, token.start, token.stop)
    if writer[0].format == TAGS_FORMAT and token.flags & ENDS_WORD:
        output = write_bmes_labels(output, writer[0].word_length)
    if writer[0].labels and token.flags & ENDS_WORD:
        output = write_pos_label(writer[0].labels, writer[0].label_starts + token.tag, output)
    return output


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_probability(output: u8p, probability: float) -> u8p:
    """Write `probability` with four decimals, so that it sorts as text."""
    write_number(output + 1, 10000 + to_ten_thousandths(probability))
    output[0], output[1] = output[1] - 1, ord(".")
    return output + 6


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_offset(output: u8p, number: isize) -> u8p:
    """Write a decimal number; from a table if it is below one million."""
    if number >= 1000000:
        return write_number(output, number)
    leading = SHORT_NUMBERS[number // 1000 if number >= 1000 else number]
    store64(output, leading)
    output += leading >> 56
    if number < 1000:
        return output
    trailing = SHORT_NUMBERS[number % 1000]
    store64(output, 0x303030)  # "000"
    store64(output + 3 - (trailing >> 56), trailing)
    return output + 3


@cfunc
@nogil
@exceptval(check=False)
def write_json_escape(output: u8p, code_point: u32) -> u8p:
    output[0] = ord("\\")
    if code_point in (ord('"'), ord("\\")):
        output[1] = code_point
        return output + 2
    output[1] = ord("u")
    for i in range(4):
        output[2 + i] = HEX_DIGITS[code_point >> 12 - 4 * i & 15]
    return output + 6


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_json_text(output: u8p, source: u32p, start: isize, stop: isize) -> u8p:
    if likely(write_short_word(output, source + start, stop - start)):
        return output + 3 * (stop - start)
    for i in range(start, stop):
        code_point = source[i]
        is_invalid_byte: bint = code_point >> 11 == SURROGATE_ESCAPE >> 11
        if code_point < 32 or code_point in (ord('"'), ord("\\")) or is_invalid_byte:
            output = write_json_escape(output, code_point)
        else:
            output = write_code_point(output, code_point)
    return output


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_json_token(writer: pointer[WriterState], source: u32p, token: Token, output: u8p) -> u8p:
    """Write a token, or a part of a long one, as JSON. Literals are padded to 8 or 16 bytes."""
    memcpy(output, b',{"word":"      ', 16)
    if not writer[0].after_word:
        output[0] = ord("[")
    output += 10 & -cast(isize, token.flags & STARTS_WORD)
    output = write_json_text(output, source, token.start, token.stop)
    if token.flags & ENDS_WORD:
        memcpy(output, b'","start":      ', 16)
        output = write_offset(output + 10, token.stop - writer[0].origin - writer[0].word_length)
        memcpy(output, b',"end": ', 8)
        output = write_offset(output + 7, token.stop - writer[0].origin)
        if writer[0].labels:
            output = write_pos_label(writer[0].labels, writer[0].label_starts + token.tag, output)
        if writer[0].confidence:
            memcpy(output, b',"p":   ', 8)
            output = write_probability(output + 5, token.probability)
        output[0] = ord("}")
        output += 1
    return output


@cfunc
@inline
@nogil
@exceptval(check=False)
def advance_column(writer: pointer[WriterState], separator: u32) -> void:
    """Advance past a TAB or an LF, and determine whether the next column is segmented or copied."""
    if separator == LF:
        writer[0].column = writer[0].next_field = 0
        writer[0].starts_line = True
    writer[0].column += 1
    if writer[0].fields:
        writer[0].is_copying = writer[0].fields[writer[0].next_field] != writer[0].column
        writer[0].next_field += not writer[0].is_copying


@cfunc
@nogil
@exceptval(check=False)
def start_output(writer: pointer[WriterState]) -> void:
    """Initialize `writer` for the start of a line."""
    writer[0].origin = writer[0].copied_end = TEXT_START
    advance_column(writer, LF)


@cfunc
@nogil
@exceptval(check=False)
def write_control(writer: pointer[WriterState], source: u32p, index: isize, output: u8p) -> u8p:
    """Write the whitespace at `index`. In JSON, only the end of a line or of a field is written."""
    code_point = source[index]
    has_fields: bint = writer[0].fields != cython.NULL
    ends_field: bint = code_point == LF or (code_point == TAB and has_fields)
    if writer[0].is_copying:
        output = write_text(output, source, writer[0].copied_end, index + 1)
    elif writer[0].format == JSON_FORMAT:
        if ends_field:
            output[0] = ord("[")
            output += not writer[0].after_word
            output[0], output[1] = ord("]"), code_point
            output += 2
            writer[0].after_word = False
    elif is_output_control(code_point):
        output = write_code_point(output, code_point)
        writer[0].after_word = False
    writer[0].copied_end = index + 1
    if ends_field:
        writer[0].origin = index + 1
        advance_column(writer, code_point)
    return output


@cfunc
@nogil
@exceptval(check=False)
def compute_line_confidence(
    writer: WriterState, source: u32p, tokens: pointer[Token], count: isize
) -> float:
    """Return 1 / (1 + the expected number of wrong words), up to the first LF among `tokens`."""
    expected_errors: float = 0
    for k in range(count):
        code_point = source[tokens[k].start]
        if not tokens[k].flags & (CONTROL | SEARCH_TOKEN):
            expected_errors += 0 if writer.is_copying else 1 - tokens[k].probability
        elif code_point == LF:
            break
        elif code_point == TAB:
            advance_column(address(writer), code_point)
    return 1 / (1 + expected_errors)


@cfunc
@nogil
@exceptval(check=False)
def write_plain_tokens(
    writer: pointer[WriterState],
    code_points: u32p,
    tokens: pointer[Token],
    count: isize,
    cursor: pointer[u8p],
    output_limit: u8p,
) -> isize:
    """Write leading whole words, with their POS labels, at `cursor[0]`; return how many."""
    # These are copies, which the compiler can keep in registers.
    output, labels, label_starts = cursor[0], writer[0].labels, writer[0].label_starts
    delimiter, delimiter_size = writer[0].delimiter, writer[0].delimiter_size
    if not is_whole_word(tokens[0]) or output >= output_limit:
        return 0
    output = write_delimiter(output, delimiter, delimiter_size, writer[0].after_word)
    token: pointer[Token] = tokens
    while True:
        output = write_text(output, code_points, token[0].start, token[0].stop)
        if labels:
            output = write_pos_label(labels, label_starts + token[0].tag, output)
        token += 1
        if not likely(token < tokens + count and output < output_limit and is_whole_word(token[0])):
            break
        output = write_delimiter(output, delimiter, delimiter_size, 1)
    writer[0].after_word, cursor[0] = True, output
    return token - tokens


@cfunc
@inline
@nogil
@exceptval(check=False)
def write_token_list(
    writer: pointer[WriterState], buffer: pointer[DecodeBuffer], output: u8p, output_limit: u8p
) -> u8p:
    """Write the tokens from `next_token`; past `output_limit`, stop and set `next_token`."""
    source, output_text = buffer[0].text.source, buffer[0].output.text
    tokens, count = buffer[0].tokens, buffer[0].token_count
    folds, word_text = buffer[0].config[0].folds, output_text
    if buffer[0].output_flags & BM25:
        folds.words, word_text = cython.NULL, buffer[0].search.bm25_text  # which is already folded
    is_plain: bint = writer[0].format == WORDS_FORMAT and not writer[0].confidence
    is_plain &= not writer[0].fields and not folds.words
    k = writer[0].next_token
    while k < count:
        if is_plain:
            k += write_plain_tokens(
                writer, word_text, tokens + k, count - k, address(output), output_limit
            )
        if k == count:
            break
        if k and output >= output_limit:
            writer[0].next_token = k
            return output
        token = tokens[k]
        if writer[0].confidence and writer[0].starts_line and writer[0].format != JSON_FORMAT:
            confidence = compute_line_confidence(writer[0], output_text, tokens + k, count - k)
            output = write_probability(output, confidence)
            output, writer[0].starts_line = write_code_point(output, TAB), False
        if token.flags & CONTROL:
            code_points = source if writer[0].is_copying else output_text
            output = write_control(writer, code_points, token.start, output)
        elif not writer[0].is_copying:
            previous_length = 0 if token.flags & STARTS_WORD else writer[0].word_length
            writer[0].word_length = previous_length + token.stop - token.start
            code_points = word_text
            if folds.words:  # just before the word is written, since search tokens overlap
                code_points, start = buffer[0].output.scratch_text, token.start
                length, is_complete = token.stop - start, is_whole_word(token)
                fold_code_points(folds, source + start, length, is_complete, code_points + start)
            if writer[0].format == JSON_FORMAT:
                output = write_json_token(writer, code_points, token, output)
            else:
                output = write_token(writer, code_points, token, output)
            writer[0].after_word = True
        k += 1
    writer[0].next_token = 0
    if writer[0].is_copying:
        if writer[0].confidence and writer[0].starts_line and writer[0].format != JSON_FORMAT:
            # The line starts with a long column that is only copied.
            if writer[0].copied_end < buffer[0].source_end:
                output = write_code_point(write_probability(output, 1), TAB)
                writer[0].starts_line = False
        output = write_text(output, source, writer[0].copied_end, buffer[0].source_end)
    return output


@cfunc
@inline
@nogil
@exceptval(check=False)
def prepare_output_text(
    writer: pointer[WriterState], buffer: pointer[DecodeBuffer], source: u32p
) -> void:
    """Set `output.text` to `source`; in rows, mask each TAB, CR and inner LF, to omit it."""
    end = buffer[0].source_end
    masked = buffer[0].output.scratch_text
    buffer[0].output.text = masked if writer[0].inner_lf_counts else source
    if writer[0].inner_lf_counts:
        for i in range(TEXT_START, end):
            masked[i] = VERTICAL_TAB if (source[i] == TAB) | (source[i] == CR) else source[i]
        line_feed = find_code_point(masked + TEXT_START, LF, end - TEXT_START)
        while line_feed:
            if writer[0].inner_lf_counts[0]:
                line_feed[0] = VERTICAL_TAB
                writer[0].inner_lf_counts[0] -= 1
            else:
                writer[0].inner_lf_counts += 1
            line_feed = find_code_point(line_feed + 1, LF, masked + end - line_feed - 1)


@cfunc
@nogil
@exceptval(check=False)
def render_output(
    writer: pointer[WriterState], buffer: pointer[DecodeBuffer], output: u8p, output_limit: u8p
) -> u8p:
    """Write the final text of `buffer`, and return the new end of `output`.

    Past `output_limit` it may stop early; `writer.next_token` is then nonzero, and the caller must
    call again before it shifts the buffer.
    """
    text, end = address(buffer[0].text), buffer[0].end
    if not writer[0].next_token:
        source, code_point_bits = text[0].source, buffer[0].code_point_bits
        is_plain: bint = not buffer[0].has_token_list and writer[0].delimiter_size == 1
        if is_plain and buffer[0].config[0].folds.words:
            source = buffer[0].output.scratch_text
            code_point_bits = fold_text(buffer[0].config[0].folds, text, end, source)
        prepare_output_text(writer, buffer, source)
        if is_plain and code_point_bits < 0x10000:
            for chunk_index in range((end - TEXT_START + CHUNK_LENGTH - 1) // CHUNK_LENGTH):
                start = TEXT_START + CHUNK_LENGTH * chunk_index
                length: isize = min(CHUNK_LENGTH, end - start)
                output_text = buffer[0].output.text
                output = write_plain_chunk(writer, text[0], output_text, start, length, output)
            return output
    if not buffer[0].has_token_list:
        buffer[0].token_count = list_tokens(text, TEXT_START, end, True, buffer[0].tokens)
    state: WriterState = writer[0]  # a copy, which the compiler can keep in registers
    output = write_token_list(address(state), buffer, output, output_limit)
    if not state.next_token:  # the buffer will be shifted
        state.origin -= buffer[0].source_end - TEXT_START
        state.copied_end = TEXT_START
    writer[0] = state
    return output
