# build: avx2
"""Compares two segmentations of the same text, character by character.

Each side is decoded into 32-bit items, one for each character that is not whitespace and one
(LINE_END) for each LF:

    bits 0-20   the code point
    bits 21-30  on a word's last character, the id of its part-of-speech tag, or 0
    bit 31      WORD_START: whether a word starts here; always set for an LF

In the input text, a tag is encoded as the character FIRST_TAG_CODE_POINT + id, after its word.
"""

import cython
from cython import address, bint, cast, cclass, cfunc, declare, exceptval, inline, pointer, void
from cython.cimports.hmmtools.formats.entry_types import MAX_ENTRY_LENGTH
from cython.cimports.hmmtools.native.types import (
    get_buffer_pointer, isize, likely, u32, u32p, u32s, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import ASCII_SPACE, BOM, LF, is_space, read_char
from cython.cimports.hmmtools.segmentation._trie import get_entry_flags
from cython.cimports.hmmtools.segmentation.types import Trie

from hmmtools.segmentation._trie import Lexicon

WORD_START = declare(u32, 1 << 31)
LINE_END = declare(u32, 1 << 31 | LF)
CODE_POINT_MASK = declare(u32, (1 << 21) - 1)
TAG_MASK = declare(u32, 1023 << 21)
FIRST_TAG_CODE_POINT, MAX_TAG_COUNT = 0x10FC00, 1021  # in a private use area; ids start at 1
MAX_SHOWN_LENGTH = declare(isize, 10000)  # characters of a line that is reported as different
MAX_ALTERED_RUN = declare(isize, 20)  # this many consecutive altered lines mean misaligned files


@cython.final
@cclass
class Side:
    """The decoded items of one file, and a cursor into them."""

    line = declare(isize, visibility="readonly")
    """The number of lines that have been consumed."""
    word_count = declare(isize, visibility="readonly")
    buffer: bytearray
    cursor: u32p
    end: u32p
    after_space: u32  # whether the last block ended in whitespace
    line_items = declare(u32s[10000])  # the first MAX_SHOWN_LENGTH items of the current line
    line_length: isize  # so far
    tag_names: list[str] | None  # by id - 1; None if the text has no tags

    def __init__(self, tag_names: list[str] | None) -> None:
        self.after_space, self.buffer, self.tag_names = True, bytearray(4), tag_names

    @property
    def is_exhausted(self) -> bool:
        return self.cursor == self.end

    def load_block(self, data: bytes) -> None:
        """Replace the items by those of `data`, which must be valid UTF-8."""
        if len(self.buffer) < 4 * len(data):
            self.buffer = bytearray(4 * len(data))
        p: u8p = get_buffer_pointer(data)
        items = cast(u32p, get_buffer_pointer(self.buffer))
        end = p + len(data)
        after_space: u32 = self.after_space
        count: isize = 0
        code_point: u32 = 0
        tag_base: u32 = CODE_POINT_MASK if self.tag_names is None else FIRST_TAG_CODE_POINT
        while p < end:
            if likely(0xE4 <= p[0] <= 0xE9):  # Han, and the space that often follows it
                read_char(p, p + 3, address(code_point))
                items[count] = code_point | after_space << 31
                after_space = p[3] == ASCII_SPACE  # at the end of `data`, p[3] is its NUL
                count, p = count + 1, p + 3 + after_space
                continue
            p += max(read_char(p, end, address(code_point)), 1)
            if code_point > tag_base and count:
                items[count - 1] |= code_point - tag_base << 21
                continue
            is_whitespace: u32 = is_space(code_point) != 0 or code_point == BOM
            items[count] = code_point | (after_space | is_whitespace) << 31
            count += (is_whitespace ^ 1) | (code_point == LF)
            after_space = is_whitespace
        self.cursor, self.end, self.after_space = items, items + count, after_space

    def skip_blank_lines(self) -> None:
        while self.cursor < self.end and self.cursor[0] == LINE_END:
            self.cursor += 1
            self.line += 1

    @cfunc
    @inline
    @exceptval(check=False)
    def consume_item(self) -> void:
        self.line_items[min(self.line_length, MAX_SHOWN_LENGTH - 1)] = self.cursor[0]
        self.word_count += self.cursor[0] >> 31
        self.line_length += 1
        self.cursor += 1

    @cfunc
    def format_line(self) -> str:
        """Return the current line as space-separated words, truncated to MAX_SHOWN_LENGTH."""
        items = [self.line_items[i] for i in range(min(self.line_length, MAX_SHOWN_LENGTH - 1))]
        suffixes = ["", *[f"/{name}" for name in self.tag_names or ()]]
        characters = [
            " " * (item >> 31) + chr(item & CODE_POINT_MASK) + suffixes[(item & TAG_MASK) >> 21]
            for item in items
        ]
        return "".join(characters)[1:] + " ..." * (self.line_length >= MAX_SHOWN_LENGTH)


@cython.final
@cclass
class Comparison:
    """Counts the matches between the sides. "Altered" means that the text itself differs."""

    gold = declare(Side, visibility="readonly")
    output = declare(Side, visibility="readonly")
    correct_count = declare(isize, visibility="readonly")
    correct_tag_count = declare(isize, visibility="readonly")
    crossing_count = declare(isize, visibility="readonly")
    oov_count = declare(isize, visibility="readonly")
    correct_oov_count = declare(isize, visibility="readonly")
    line_count = declare(isize, visibility="readonly")
    altered_line_count = declare(isize, visibility="readonly")
    character_count = declare(isize, visibility="readonly")
    altered_character_count = declare(isize, visibility="readonly")
    altered_run_start = declare(isize, visibility="readonly")
    """The output's line number at which the latest run of altered lines started."""
    altered_run_length: isize
    altered_count_at_line_start: isize  # the value of altered_character_count there
    lexicon: object  # owns the memory of `vocabulary`
    vocabulary: Trie
    gold_word = declare(u32s[256])  # the code points of the current gold word
    gold_word_length: isize
    word_matches: bint  # whether the sides agree on the current word so far
    tag_matches: bint  # whether the previous items have the same tag
    contains_gold_boundary: bint  # of the current output word
    starts_inside_gold_word: bint  # of the current output word
    line_differs: bint

    def __init__(self, lexicon: Lexicon | None, tag_names: list[str] | None) -> None:
        self.gold, self.output = Side(tag_names), Side(tag_names)
        self.lexicon = lexicon
        if lexicon:
            self.vocabulary = cast(pointer[Trie], get_buffer_pointer(lexicon.buffer))[0]

    @property
    def is_misaligned(self) -> bool:
        return self.altered_run_length >= MAX_ALTERED_RUN

    @cfunc
    @inline
    @exceptval(check=False)
    def update_oov_counts(self, gold_item: u32, is_correct: bint) -> void:
        """Collect the gold word. When it ends, count it if it is out of the vocabulary."""
        if gold_item & WORD_START and self.gold_word_length:
            length, vocabulary = self.gold_word_length, address(self.vocabulary)
            if length > MAX_ENTRY_LENGTH or not get_entry_flags(vocabulary, self.gold_word, length):
                self.oov_count += 1
                self.correct_oov_count += is_correct
            self.gold_word_length = 0
        self.gold_word[self.gold_word_length & 255] = gold_item & CODE_POINT_MASK
        self.gold_word_length += gold_item != LINE_END

    @cfunc
    def finish_line(self, differences: list[tuple[int, str, str]] | None) -> void:
        gold, output = self.gold, self.output
        self.line_count += 1
        self.character_count += max(gold.line_length, output.line_length)
        if self.line_differs and differences is not None:
            differences.append((gold.line + 1, gold.format_line(), output.format_line()))
        if self.altered_character_count > self.altered_count_at_line_start:
            if not self.altered_run_length:
                self.altered_run_start = output.line + 1
            self.altered_line_count += 1
            self.altered_run_length += 1
        else:
            self.altered_run_length = 0
        self.altered_count_at_line_start = self.altered_character_count
        gold.line_length = output.line_length = 0
        self.word_matches = self.line_differs = False

    def compare_buffers(self, differences: list[tuple[int, str, str]] | None) -> None:
        """Compare until one side is exhausted, or the sides are misaligned.

        If `differences` is a list, append (line number, gold, output) for each line that differs.
        """
        gold, output = self.gold, self.output
        while self.altered_run_length < MAX_ALTERED_RUN:
            if not gold.line_length:
                gold.skip_blank_lines()
                output.skip_blank_lines()
            if gold.cursor == gold.end or output.cursor == output.end:
                return
            gold_item, output_item = gold.cursor[0], output.cursor[0]
            differing_bits: u32 = gold_item ^ output_item
            both_start: bint = (gold_item & output_item) >> 31
            is_correct: bint = both_start & self.word_matches  # of the word that has just ended
            self.correct_count += is_correct
            self.correct_tag_count += is_correct & self.tag_matches
            self.tag_matches = differing_bits & TAG_MASK == 0
            self.word_matches = (self.word_matches | both_start) & (differing_bits & ~TAG_MASK == 0)
            self.line_differs |= gold_item != output_item
            if output_item & WORD_START:
                # A crossing word contains a gold boundary, and starts or ends inside a gold word.
                splits_gold_word: bint = self.starts_inside_gold_word | (not both_start)
                self.crossing_count += self.contains_gold_boundary & splits_gold_word
                self.contains_gold_boundary, self.starts_inside_gold_word = False, not both_start
            else:
                self.contains_gold_boundary |= gold_item >> 31
            self.altered_character_count += differing_bits & CODE_POINT_MASK != 0
            if self.vocabulary.slot_count:
                self.update_oov_counts(gold_item, is_correct)
            if gold_item != LINE_END:
                gold.consume_item()
            if output_item != LINE_END:
                output.consume_item()
            if gold_item == LINE_END and output_item == LINE_END:
                self.finish_line(differences)
