"""Reads, validates and writes the sections of a model file; see hmm-model(5)."""

import os
from array import array
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import IO, NamedTuple, cast

import msgpack

from hmmtools.hmm.model import Hmm, parse_hmm
from hmmtools.io.files import Path, add_error_filename
from hmmtools.model import character_tables, container
from hmmtools.model._decoder_tables import TrigramModelOwner
from hmmtools.model._symbol_table import RESERVED_SYMBOL_TYPES
from hmmtools.model.trigram_tables import TABLE_SECTIONS, parse_trigram_tables
from hmmtools.model.trigram_tables import TrigramTables as TrigramTables
lazy from hmmtools.model import pos_tables
lazy from hmmtools.model.crf_tables import EntityModel, parse_entity_model
lazy from hmmtools.model.pos_tables import PosTables

BUILT_IN_NAME = "builtin"  # the path that selects the built-in model
BUILT_IN = os.path.join(character_tables.DATA_DIRECTORY, "zh.bin")
# A model is Japanese if の is among this many of its most frequent characters.
JAPANESE_RANK_LIMIT = 60
# A segmentation has the weight exp(-cost / temperature), because the costs, in nats, are
# overconfident. The temperatures are calibrated on held-out parts of the corpora.
TEMPERATURE = 3.3  # a trigram model with classifier scores
PLAIN_TEMPERATURE = 1.5  # one without
FIRST_ORDER_TEMPERATURE = 1.15


# The key on disk of each AdaptationLexicon field.
LEXICON_KEYS = "words", "tags", "shaped", "ranked_by", "splits"


class TrainingSize(NamedTuple):
    symbols: int
    sentences: int


class AdaptationLexicon(NamedTuple):
    """The words, tags and settings that adaptation has added to a model, besides its costs."""

    words: list[str]
    tags: dict[str, str]  # word: part-of-speech tag
    pattern_symbol_count: int  # see TrigramTables
    training_symbol_count: int  # size of the text on which the importances were computed
    splits: Sequence[str] = ()  # phrases, with a space at each boundary

    def pack(self) -> bytes:
        return bytes(msgpack.packb(dict(zip(LEXICON_KEYS, self, strict=True))))

    def check(self) -> None:
        """Raise ValueError or TypeError if a field that was read from a file is invalid."""
        names = [*list.copy(self.words), *self.tags, *dict.values(self.tags)]
        for name in names:
            if not (type(name) is str and len(name) < 256 and name.split() == [name]):
                raise ValueError(f"taught has the invalid word or tag {name!r:.40}")
        for key, count in zip(LEXICON_KEYS[2:4], self[2:4], strict=True):
            if type(count) is not int or count < 0:
                raise ValueError(f"taught.{key} must be a count, got {count!r:.40}")
        if type(self.splits) not in (list, tuple):
            raise ValueError(f"taught.splits must be a list, got {self.splits!r:.40}")
        for phrase in self.splits:
            is_short_text = type(phrase) is str and 0 < len(phrase) < 256
            if not is_short_text or phrase.split() != phrase.split(" "):
                raise ValueError(f"taught.splits has the invalid phrase {phrase!r:.40}")


def pack_hmm(hmm: Hmm) -> bytes:
    return bytes(msgpack.packb(hmm._asdict()))


def encode_model(
    hmm: bytes,
    training: TrainingSize,
    tables: TrigramTables | None = None,
    tagger: PosTables | None = None,
    lexicon: AdaptationLexicon | None = None,
    extra_sections: dict[str, container.ChunkList] | None = None,
) -> container.ChunkList:
    """Return the chunks of a model file. `hmm` is the result of `pack_hmm`."""
    sections: dict[str, container.ChunkList] = {
        "order": [msgpack.packb(2 if tables else 1)],
        "training": [msgpack.packb(training._asdict())],
        "hmm": [hmm],
        **(extra_sections or {}),
    }
    if tagger:
        sections |= tagger.pack_sections()
    if lexicon:
        sections["taught"] = [lexicon.pack()]
    if tables:
        values = cast(tuple[bytes, ...], tables[:-1])
        sections |= dict(zip(TABLE_SECTIONS, map(container.pack_binary, values), strict=True))
    return container.encode_sections(sections)


class Model:
    """A validated model file. Its first-order HMM is unpacked only on demand."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name
        with add_error_filename(name):
            data, self.version, self._sections = container.read_container(file, name)
        self.data, self.size, self.is_built_in = data, len(data), name == BUILT_IN
        with self.wrap_format_errors():
            self.order: int = msgpack.unpackb(self._sections["order"])
            self.training = TrainingSize(**msgpack.unpackb(self._sections["training"]))
            if not all(type(count) is int and count >= 0 for count in self.training):
                raise ValueError(f"training must contain counts, got {tuple(self.training)!r:.60}")
            self.lexicon = AdaptationLexicon([], {}, 0xFFFF, self.training.symbols)
            if "taught" in self._sections:
                stored = {"splits": (), **msgpack.unpackb(self._sections["taught"])}
                self.lexicon = AdaptationLexicon(
                    *[stored.pop(key) for key in LEXICON_KEYS], **stored
                )
                self.lexicon.check()
            if self.order not in (1, 2):
                raise ValueError(f"order must be 1 or 2, got {self.order!r:.40}")
            self.tables: TrigramTables | None = None
            if self.order == 2:
                self.tables = parse_trigram_tables(
                    self._sections, self.version, self.lexicon.pattern_symbol_count
                )

    @classmethod
    def load(cls, path: Path | None) -> Model:
        """Load the model at `path`, or the built-in model for None or BUILT_IN_NAME."""
        path = BUILT_IN if path is None or path == BUILT_IN_NAME else path
        with open(path, "rb") as file:
            return cls(file, os.fspath(path))

    def wrap_format_errors(self) -> AbstractContextManager[None]:
        return container.wrap_format_errors(self.name)

    @cached_property
    def trigram_model(self) -> TrigramModelOwner:
        """The decoder's form of `tables`, which must not be None."""
        assert self.tables
        return TrigramModelOwner(self.tables)

    def read_tagger(self) -> PosTables | None:
        if "pos_tags" not in self._sections:
            return None
        with self.wrap_format_errors():
            return pos_tables.parse_pos_tables(self._sections)

    def read_entity_model(self) -> EntityModel | None:
        if "crf" not in self._sections:
            return None
        with self.wrap_format_errors():
            return parse_entity_model(self._sections, self.name)

    def encode_with_sections(self, sections: dict[str, container.ChunkList]) -> container.ChunkList:
        """Return the chunks of this model's file, with `sections` added."""
        lexicon = self.lexicon if "taught" in self._sections else None
        hmm, tagger = self.get_packed_hmm(), self.read_tagger()
        return encode_model(hmm, self.training, self.tables, tagger, lexicon, sections)

    def is_japanese(self) -> bool:
        if not self.tables:
            emissions = self.read_hmm().emission.get("S", {})
            return "の" in sorted(emissions, key=emissions.__getitem__)[-JAPANESE_RANK_LIMIT:]
        code_points, symbols = array("I", self.tables.characters), array("H", self.tables.symbols)
        is_known = ord("の") in code_points
        return (
            is_known
            and symbols[code_points.index(ord("の"))]
            < len(RESERVED_SYMBOL_TYPES) + JAPANESE_RANK_LIMIT
        )

    def is_chinese(self) -> bool:
        """Return whether most non-ASCII letters of the model are Han, and it is not Japanese."""
        tables = self.tables
        code_points = (
            array("I", tables.characters) if tables else map(ord, self.read_hmm().get_symbols())
        )
        is_han = [
            0x3400 <= code_point < 0xA000
            for code_point in code_points
            if code_point > 127 and chr(code_point).isalpha()
        ]
        return 2 * sum(is_han) > len(is_han) and not self.is_japanese()

    def get_tagger_or_built_in(self) -> PosTables | None:
        """Return the model's own tagger or, for a Chinese model without one, the built-in one."""
        return self.read_tagger() or (
            pos_tables.load_built_in_pos_tables() if self.is_chinese() else None
        )

    def get_temperature(self) -> float:
        """Return the divisor of the costs that gives calibrated probabilities."""
        if not self.tables:
            return FIRST_ORDER_TEMPERATURE
        return TEMPERATURE if self.tables.has_classifier_scores() else PLAIN_TEMPERATURE

    def get_packed_hmm(self) -> bytes:
        with self.wrap_format_errors():
            return bytes(self._sections["hmm"])

    def read_hmm(self) -> Hmm:
        with self.wrap_format_errors():
            return parse_hmm(msgpack.unpackb(self._sections["hmm"]), is_log=True)
