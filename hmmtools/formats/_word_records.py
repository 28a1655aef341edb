"""Writes a count record for each word that has a part-of-speech tag."""

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.formats.count_record import MAX_TAG_SIZE
from cython.cimports.hmmtools.formats.labeled_character import LabeledCharacter
from cython.cimports.hmmtools.native.types import get_buffer_pointer, store64, u64, u8p
from cython.cimports.hmmtools.native.unicode import Field, Fields
from cython.cimports.libc.string import memcpy

from hmmtools.formats._character_writer import OutputBuffer
from hmmtools.formats._count_records import MAX_NAME_SIZE, write_record


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy_field(destination: pointer[Field], source: Field) -> void:
    memcpy(destination[0].start, source.start, source.size)
    destination[0].size = source.size


@cython.final
@cclass
class WordRecordWriter:
    """A record has the tags of both adjacent words. An untagged word is a sentence boundary."""

    output: OutputBuffer
    storage: bytearray  # of the four fields
    previous_tag: Field  # the size is 0 at a sentence boundary
    tag: Field  # the size is 0 if no word is pending
    word: Field  # pending until the next tag is known
    next_word: Field  # the word being read, truncated to MAX_NAME_SIZE bytes

    def __init__(self, output: OutputBuffer) -> None:
        self.output, self.storage = output, bytearray(2 * (MAX_TAG_SIZE + MAX_NAME_SIZE) + 8)
        self.previous_tag.start = get_buffer_pointer(self.storage)
        self.tag.start = self.previous_tag.start + MAX_TAG_SIZE
        self.word.start = self.tag.start + MAX_TAG_SIZE
        self.next_word.start = self.word.start + MAX_NAME_SIZE

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def add_character(self, character: pointer[LabeledCharacter]) -> cython.int:
        if self.next_word.size + character[0].size <= MAX_NAME_SIZE:
            store64(self.next_word.start + self.next_word.size, character[0].utf8)
            self.next_word.size += character[0].size
        if character[0].label in b"ES":
            if self.tag.size or character[0].pos_tag.size:
                self.advance_word(character[0].pos_tag, character[0].count)
            self.next_word.size = 0
        return 0

    @cfunc
    @exceptval(-1, check=False)
    def end_sentence(self, count: u64) -> cython.int:
        no_tag = declare(Field)
        no_tag.start, no_tag.size = cast(u8p, b""), 0
        return self.advance_word(no_tag, count)

    @cfunc
    @exceptval(-1, check=False)
    def advance_word(self, next_tag: Field, count: u64) -> cython.int:
        """Write the record of the pending word, if any, and replace that word by `next_word`."""
        if self.tag.size:
            key = declare(Fields[5])
            key[0].start, key[0].size = cast(u8p, b"word"), 4
            key[1], key[2], key[3], key[4] = self.previous_tag, self.tag, next_tag, self.word
            if not self.previous_tag.size:
                key[1].start, key[1].size = cast(u8p, b"^"), 1
            if not next_tag.size:
                key[3].start, key[3].size = cast(u8p, b"$"), 1
            self.output.reserve(3 * MAX_TAG_SIZE + self.word.size + 32)
            self.output.cursor = write_record(self.output.cursor, key, 5, count)
        copy_field(address(self.previous_tag), self.tag)
        copy_field(address(self.tag), next_tag)
        copy_field(address(self.word), self.next_word)
        return 0
