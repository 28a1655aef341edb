"""The user's word lists, patterns and options, and the decoder configuration built from them."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hmmtools.io.files import Path
from hmmtools.model import character_tables
from hmmtools.segmentation._trie import Lexicon
from hmmtools.segmentation._workspace import (
    FORBIDDEN_BOUNDARY_BYTE,
    FORCED_BOUNDARY_BYTE,
    DecoderConfigOwner,
)
from hmmtools.segmentation.fold_tables import load_output_folding
from hmmtools.segmentation.model import SegmentationModel
lazy from hmmtools.formats import wordlist

MAX_MERGED_LIST_SIZE = 1 << 16  # bytes; `with_entries` appends to a smaller list


def read_wordlists(paths: Sequence[Path], entry_type: str) -> tuple[bytes, ...]:
    if not paths:  # avoids importing `wordlist`, whose regular expressions are slow to compile
        return ()
    return tuple(wordlist.pack_files(paths, entry_type))


def pack_user_words(words: Sequence[str], entry_type: str, tag: str = "") -> bytes:
    if not words:
        return b""
    return wordlist.pack_words(words, entry_type, tag)


def _fold_packed_words(packed: bytes) -> bytes:
    """Fold each word of a packed list, in which a line is an entry type byte and a word."""
    fold_word = load_output_folding().fold_word
    lines = packed.decode().split("\n")
    return "\n".join(line[:1] + fold_word(line[1:]) for line in lines).encode()


class SegmenterOptions(NamedTuple):
    """The user's options. Each word list is packed in the input format of Lexicon.

    The field names are keys in serialized segmenters, and version 1 depends on their order.
    """

    entries: tuple[bytes, ...]
    splits: tuple[bytes, ...]
    stop_words: tuple[bytes, ...]
    keep: tuple[re.Pattern[str], ...]
    punctuation: bool
    names: bool = False
    fold: bool = False

    @classmethod
    def from_files(
        cls,
        entries: Sequence[Path],
        splits: Sequence[Path],
        stop_words: Sequence[Path],
        keep: Iterable[re.Pattern[str]] = (),
        punctuation: bool = True,
        fold: bool = False,
    ) -> SegmenterOptions:
        wordlists = (
            read_wordlists(entries, "entry"),
            read_wordlists(splits, "split"),
            read_wordlists(stop_words, "stop"),
        )
        return cls(*wordlists, tuple(keep), punctuation, fold=fold)

    def with_entries(self, packed: bytes) -> SegmenterOptions:
        """Append entries. Small lists are merged, so adding words one by one takes linear time."""
        *earlier, last = self.entries or [b""]
        tail = [last + packed] if len(last) < MAX_MERGED_LIST_SIZE else [last, packed]
        return self._replace(entries=(*earlier, *tail))

    def get_packed_entries(self, model: SegmentationModel) -> list[bytes]:
        """Return all packed lists. A later entry overrides an earlier one for the same word."""
        return [*model.adapted_entries, *self.entries, *self.splits]

    def build_config(
        self, model: SegmentationModel, lexicon: Lexicon | None = None
    ) -> DecoderConfigOwner:
        """Build the decoder configuration. Without `lexicon`, one is built from the entries."""
        file = model.file
        drop_punctuation = not self.punctuation
        config = DecoderConfigOwner(model.symbol_table, drop_punctuation, file.get_temperature())
        if file.tables:
            config.set_trigram_model(file.trigram_model, file.lexicon.training_symbol_count)
        else:
            config.set_first_order_model(model.hmm_parameters)
        if not lexicon and any(entries := self.get_packed_entries(model)):
            lexicon = Lexicon(entries, character_tables.get_matching_folds())
        stop_words = list(self.stop_words)
        if self.fold:
            config.use_folding(load_output_folding())
            stop_words = list(map(_fold_packed_words, stop_words))
        config.set_lexicons(lexicon, Lexicon(stop_words) if any(stop_words) else None)
        return config

    def compute_keep_constraints(self, text: str) -> bytes:
        """Return the constraint on the boundary before each character, from the matches of `keep`.

        A boundary is forbidden inside a match and forced at its ends, unless another match
        forbids it. A match excludes surrounding whitespace, and never crosses a TAB or a line end.
        """
        constraints = bytearray(len(text) + 1)
        for field in re.finditer("[^\t\r\n]+", text):
            for pattern in self.keep:
                for match in pattern.finditer(field[0]):
                    if length := len(match[0].strip()):
                        end = field.start() + match.start() + len(match[0].rstrip())
                        start = end - length
                        constraints[start + 1 : end] = FORBIDDEN_BOUNDARY_BYTE * (length - 1)
                        for index in start, end:
                            constraints[index] = constraints[index] or FORCED_BOUNDARY_BYTE[0]
        return bytes(constraints)
