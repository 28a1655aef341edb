"""Splits segmented text into words, and gives each character its B, M, E or S label."""

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer
from cython.cimports.hmmtools.formats.count_record import is_pos_tag
from cython.cimports.hmmtools.formats.labeled_character import LabeledCharacter
from cython.cimports.hmmtools.io._utf8 import read_field
from cython.cimports.hmmtools.native.types import (
    copy_bytes, get_buffer_pointer, isize, load32, u64, u8, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import Field, get_char_size
from cython.cimports.libc.string import memchr

from hmmtools.errors import LineError, format_parameter
from hmmtools.formats._character_writer import CharacterWriter

MAX_WORD_SIZE = declare(isize, 65536)  # bytes
LONG_WORD_MESSAGE = f"a word of over {MAX_WORD_SIZE} bytes; segment the text first"
BMES_LABELS = declare(u8p, cast(u8p, b"MEBS"))  # by 2 * (starts a word) + (ends it)


@cfunc
@inline
@exceptval(-1, check=False)
def write_word(
    writer: CharacterWriter, word: Field, character: pointer[LabeledCharacter]
) -> cython.int:
    """Write each character of `word`, with the tag and the count that `character` has.

    Up to three bytes after `word` are read.
    """
    cursor, end = word.start, word.start + word.size
    while cursor < end:
        is_first: bint = cursor == word.start
        character[0].utf8, character[0].size = load32(cursor), get_char_size(cursor[0])
        cursor += character[0].size
        character[0].label = BMES_LABELS[2 * is_first + (cursor >= end)]
        writer.write_character(character)
    return 0


def write_list_entry(writer: CharacterWriter, word: bytes, count: u64) -> None:
    """Write `word`, which must not be empty, as a sentence that is counted `count` times."""
    padded = word + b"   "
    field, character = declare(Field), declare(LabeledCharacter)
    field.start, field.size = get_buffer_pointer(padded), len(word)
    character.pos_tag.size, character.count, character.is_list_entry = 0, count, True
    write_word(writer, field, address(character))
    writer.end_sentence()


@cfunc
@inline
@nogil
@exceptval(check=False)
def split_token(
    word: pointer[Field], separator: u8, tag: pointer[Field], allow_any_script: bint
) -> bint:
    """Split `word` at its last `separator` into `word` and `tag`; False if it has no tag.

    Without `allow_any_script`, the tag must be ASCII and start with a letter, because it will be
    discarded and text could otherwise be lost.
    """
    size = word[0].size - 1
    while (
        size > 0
        and word[0].start[size] != separator
        and (allow_any_script or word[0].start[size] < 128)
    ):
        size -= 1
    tag[0].start, tag[0].size = word[0].start + size + 1, word[0].size - size - 1
    word[0].size = size
    if not size or word[0].start[size] != separator or not is_pos_tag(tag[0].start, tag[0].size):
        return False
    return allow_any_script or ord("a") <= tag[0].start[0] | 32 <= ord("z")


@cython.final
@cclass
class WordSplitter:
    """Reads one file, with a sentence on each line, in chunks that may end inside a word."""

    writer: CharacterWriter
    separator: u8
    keep_tags: bint
    in_sentence: bint
    remainder: bytes  # the incomplete word at the end of the previous chunk

    def __init__(self, writer: CharacterWriter, separator: str, keep_tags: bint) -> None:
        """If `separator` is not empty, each word is followed by it and a part-of-speech tag."""
        self.writer, self.separator = writer, ord(separator or "\0")
        self.keep_tags, self.remainder = keep_tags, b""

    def split_chunk(self, chunk: bytes) -> None:
        """Pass the words that `chunk` completes to the writer. Raises LineError."""
        data = self.remainder + chunk + b"\n   "
        cursor, writer = get_buffer_pointer(data), self.writer
        end = cursor + len(data) - 4
        line_index: isize = 0
        word, tag, character = declare(Field), declare(Field), declare(LabeledCharacter)
        tag.size = 0
        character.pos_tag.size, character.count, character.is_list_entry = 0, 1, False
        while True:
            cursor = read_field(cursor, address(word))
            if word.size > MAX_WORD_SIZE:
                raise LineError(line_index, LONG_WORD_MESSAGE)
            if cursor == end:
                break
            if not word.size:
                if self.in_sentence:
                    writer.end_sentence()
                self.in_sentence = False
                line_index += 1
                cursor += 1
                continue
            if self.separator and not split_token(
                address(word), self.separator, address(tag), self.keep_tags
            ):
                token = copy_bytes(word.start, cursor - word.start)
                raise LineError(line_index, describe_missing_tag(token))
            if self.keep_tags:
                if tag.size > 1 and memchr(tag.start, ord(","), tag.size):
                    raise LineError(line_index, describe_comma_in_tag())
                character.pos_tag = tag
            write_word(writer, word, address(character))
            self.in_sentence = True
        self.remainder = copy_bytes(word.start, word.size)


def describe_missing_tag(token: bytes) -> str:
    hint = f"fix it, or use another {format_parameter('format')}"
    return f"{token.decode()[:20]!r} has no tag; {hint}"


def describe_comma_in_tag() -> str:
    return f"a tag has a comma, so {format_parameter('only')} cannot name it; rename it"
