"""Builds the lookup tables that the decoder needs from a model file."""

from array import array
from functools import cache, cached_property

from hmmtools.errors import HmmError, format_parameter
from hmmtools.formats._entry_encoding import pack_entry, pack_tag
from hmmtools.io.files import Path
from hmmtools.model import character_tables
from hmmtools.model._symbol_table import (
    RESERVED_SYMBOL_TYPES,
    alias_characters,
    assign_symbols,
    disable_katakana_rule,
)
from hmmtools.model.model_file import BUILT_IN_NAME, Model
lazy from hmmtools.model import pos_tables
lazy from hmmtools.model._pos_lexicon import PosLexicon
lazy from hmmtools.model.crf_tables import EntityModel
lazy from hmmtools.model.pos_tables import PosTables

IMPOSSIBLE_COST = -1e5  # finite, so that a line with an impossible character still has a best path
# Precedes a tag that was learned by adaptation. The prefixed tag gets an id of its own, which the
# tagger does not know, so the tags of the neighboring words do not change.
ADAPTED_TAG_PREFIX = " "
MAX_SYMBOL_COUNT = 0xFFFF  # symbol ids have 16 bits


class SegmentationModel:
    """A model file with its symbol table. The tagger is loaded on first use."""

    def __init__(self, model: Model) -> None:
        self.file = model
        self._pos_lexicons: dict[int, PosLexicon] = {}  # by the id of their tables
        if model.tables:
            with model.wrap_format_errors():
                self.symbol_table = model.tables.build_symbol_table()
        else:
            self._load_first_order_model()
        alias_characters(self.symbol_table, character_tables.load_radicals())
        if model.is_japanese():
            disable_katakana_rule(self.symbol_table)

    @cached_property
    def own_tagger(self) -> PosTables | None:
        """The tagger that is stored in the model file, if any."""
        return self.file.read_tagger()

    @cached_property
    def entity_model(self) -> EntityModel | None:
        """The entity CRF that is stored in the model file, if any."""
        return self.file.read_entity_model()

    @property
    def tagger(self) -> PosTables:
        return self.own_tagger or self.load_built_in_tagger()

    def get_pos_lexicon(self, tables: PosTables) -> PosLexicon:
        """Return the shared lexicon of `tables`, which are this model's or the built-in ones."""
        if id(tables) not in self._pos_lexicons:
            self._pos_lexicons[id(tables)] = tables.make_lexicon(self.symbol_table)
        return self._pos_lexicons[id(tables)]

    def load_built_in_tagger(self) -> PosTables:
        if self.entity_model:  # it holds the built-in tagger of the release that trained it
            return self.entity_model.base_tagger
        if not self.file.is_chinese():
            raise HmmError(
                f"{self.file.name}: this model has no recognized part-of-speech tags, and the "
                "built-in tagger is for Chinese; train it on a tagged corpus with "
                f"{format_parameter('pos', True)}; see bmes-tag(1)"
            )
        return pos_tables.load_built_in_pos_tables()

    @cached_property
    def adapted_entries(self) -> list[bytes]:
        """The packed entries that adaptation added to the model. They precede the user's."""
        lexicon = self.file.lexicon
        tags = (pack_tag(word, ADAPTED_TAG_PREFIX + tag) for word, tag in lexicon.tags.items())
        words = (pack_entry(word, "entry") for word in lexicon.words)
        splits = (pack_entry(phrase, "split") for phrase in lexicon.splits)
        return [b"".join(tags), b"".join(words), b"".join(splits)]

    def _load_first_order_model(self) -> None:
        hmm = self.file.read_hmm()
        symbols = hmm.get_symbols()
        reserved_count = len(RESERVED_SYMBOL_TYPES)
        symbol_count = reserved_count + len(symbols)
        if not hmm.is_bmes_model() or symbol_count > MAX_SYMBOL_COUNT:
            raise HmmError(
                f"{self.file.name}: not a model that tags characters B, M, E and S in legal "
                "order; use hmm-decode with it"
            )
        self.symbol_table = character_tables.load_class_table()
        code_points = array("I", map(ord, symbols))
        symbol_ids = array("H", range(reserved_count, symbol_count))
        assign_symbols(self.symbol_table, code_points.tobytes(), symbol_ids.tobytes(), symbol_count)
        symbols_by_id = [*[None] * reserved_count, *symbols]
        self.hmm_parameters = hmm.pack_parameters(symbols_by_id, IMPOSSIBLE_COST)


@cache
def load_built_in_model() -> SegmentationModel:
    return SegmentationModel(Model.load(None))


def load_model(path: Path | None) -> SegmentationModel:
    if path is None or path == BUILT_IN_NAME:
        return load_built_in_model()
    return SegmentationModel(Model.load(path))
