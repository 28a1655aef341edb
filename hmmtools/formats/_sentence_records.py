"""Writes a count record for each sentence, against which an adapted model is verified."""

import cython
from cython import cast, cclass, cfunc, declare, exceptval, inline, pointer
from cython.cimports.hmmtools.formats.labeled_character import LabeledCharacter
from cython.cimports.hmmtools.native.types import get_buffer_pointer, isize, store64, u64, u8p
from cython.cimports.hmmtools.native.unicode import Fields
from cython.cimports.libc.string import memmove

from hmmtools.formats._character_writer import OutputBuffer
from hmmtools.formats._count_records import MAX_SENTENCE_LENGTH, write_record


@cython.final
@cclass
class SentenceRecordWriter:
    """Divides a sentence of over MAX_SENTENCE_LENGTH characters among records, between words."""

    output: OutputBuffer
    storage: bytearray
    labels: u8p
    text: u8p
    length: isize  # characters
    size: isize  # bytes
    word_end_length: isize  # `length` and `size` at the end of the last complete word
    word_end_size: isize

    def __init__(self, output: OutputBuffer) -> None:
        self.output, self.storage = output, bytearray(5 * MAX_SENTENCE_LENGTH + 8)
        self.labels = get_buffer_pointer(self.storage)
        self.text = self.labels + MAX_SENTENCE_LENGTH

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def add_character(
        self, character: pointer[LabeledCharacter], ends_sentence: cython.bint
    ) -> cython.int:
        if not self.length and character[0].label in b"ME":  # the rest of an omitted word
            return 0
        self.labels[self.length] = character[0].label
        store64(self.text + self.size, character[0].utf8)
        self.length, self.size = self.length + 1, self.size + character[0].size
        if character[0].label in b"ES":
            self.word_end_length, self.word_end_size = self.length, self.size
        if ends_sentence or self.length == MAX_SENTENCE_LENGTH:
            self.flush_words(character[0].count)
        return 0

    @cfunc
    @exceptval(-1, check=False)
    def flush_words(self, count: u64) -> cython.int:
        """Write the record of the complete words, and keep the start of the next word."""
        length, size = self.word_end_length, self.word_end_size
        if not length:  # one word fills the buffer, and is omitted
            self.length = self.size = 0
            return 0
        key = declare(Fields[3])
        key[0].start, key[0].size = cast(u8p, b"line"), 4
        key[1].start, key[1].size = self.labels, length
        key[2].start, key[2].size = self.text, size
        self.output.reserve(length + size + 32)
        self.output.cursor = write_record(self.output.cursor, key, 3, count)
        self.length, self.size = self.length - length, self.size - size
        memmove(self.labels, self.labels + length, self.length)
        memmove(self.text, self.text + size, self.size)
        self.word_end_length = self.word_end_size = 0
        return 0
