"""Converts labeled characters to the count records of trigrams, sentences and tagged words."""

import cython
from cython import address, cclass, cfunc, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.formats.count_record import KEY_OFFSET, finalize_record
from cython.cimports.hmmtools.formats.labeled_character import LabeledCharacter
from cython.cimports.hmmtools.native.types import store64
from cython.cimports.hmmtools.native.unicode import TAB

from hmmtools.formats._character_writer import CharacterWriter, OutputBuffer
from hmmtools.formats._count_records import LOWER_CASE_BIT
from hmmtools.formats._sentence_records import SentenceRecordWriter
from hmmtools.formats._word_records import WordRecordWriter


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy_character(target: pointer[LabeledCharacter], source: pointer[LabeledCharacter]) -> void:
    """Copy all but the tag. A struct assignment is slower: its wide loads wait for the stores."""
    target[0].utf8, target[0].size = source[0].utf8, source[0].size
    target[0].label, target[0].count = source[0].label, source[0].count
    target[0].is_list_entry = source[0].is_list_entry


@cython.final
@cclass
class CountRecordWriter(CharacterWriter):
    """Writes one record for each occurrence of a key of hmm-counts(5); a CountTable sums them."""

    output: OutputBuffer  # of trigrams and sentences
    word_output: OutputBuffer
    sentences: SentenceRecordWriter
    words: WordRecordWriter
    # The last two characters. Before a sentence, their label is ^ and their size is 0.
    left: LabeledCharacter
    middle: LabeledCharacter

    def __init__(self) -> None:
        self.output, self.word_output = OutputBuffer(), OutputBuffer()
        self.sentences = SentenceRecordWriter(self.output)
        self.words = WordRecordWriter(self.word_output)
        self.middle.label = ord("^")

    @cfunc
    @exceptval(-1, check=False)
    def write_character(self, character: pointer[LabeledCharacter]) -> cython.int:
        if self.middle.size:
            self.write_middle_character(character)
        copy_character(address(self.left), address(self.middle))
        copy_character(address(self.middle), character)
        return self.words.add_character(character)

    @cfunc
    @exceptval(-1, check=False)
    def end_sentence(self) -> cython.int:
        end = self.middle
        end.label, end.size = ord("$"), 0
        self.write_middle_character(address(end))
        self.middle.label, self.middle.size = ord("^"), 0
        return self.words.end_sentence(end.count)

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def write_middle_character(self, right: pointer[LabeledCharacter]) -> cython.int:
        """Write the trigram around `middle`, and add `middle` to the record of its sentence."""
        if not self.middle.count:
            return 0
        self.output.reserve(40)
        record = self.output.cursor
        key = record + KEY_OFFSET
        key[0], key[1], key[2], key[3] = self.left.label, self.middle.label, right[0].label, TAB
        if self.middle.is_list_entry:
            for i in range(3):
                key[i] |= 0 if key[i] in b"^$" else LOWER_CASE_BIT
        text = key + 4
        store64(text, self.left.utf8)
        text += self.left.size
        store64(text, self.middle.utf8)
        text += self.middle.size
        store64(text, right[0].utf8)
        self.output.cursor = finalize_record(record, text + right[0].size, self.middle.count)
        if not self.middle.is_list_entry:
            self.sentences.add_character(address(self.middle), right[0].label == ord("$"))
        return 0

    def take_output(self) -> bytes:
        return self.output.take_bytes() + self.word_output.take_bytes()
