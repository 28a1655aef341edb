"""The state of a Segmenter. Segmenters that differ by a few entries share one lexicon.

A Segmenter is immutable, so each added word creates a new one, and indexing all entries again for
each would take quadratic time. Instead, a SharedLexicon holds a stack of deltas over a base. Before
a segmenter uses it, the deltas of other segmenters are popped, and its own are pushed.
"""

from collections.abc import Callable, Hashable
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from hmmtools.model import character_tables
from hmmtools.segmentation._string_api import DecoderPool, SegmenterBase
from hmmtools.segmentation._trie import Lexicon
from hmmtools.segmentation._workspace import DecoderConfigOwner
from hmmtools.segmentation.model import SegmentationModel
from hmmtools.segmentation.options import SegmenterOptions
from hmmtools.segmentation.tagger_config import TaggerConfig, Tags

MAX_DELTA_SIZE = 1 << 12  # bytes; a segmenter that adds more does not share its parent's lexicon
MAX_CHECKOUTS = 8  # of the shared lexicon by one segmenter, which then builds a private lexicon


class LexiconDelta(NamedTuple):
    """A node in a linked list of the packed entries that were added to a SharedLexicon's base."""

    packed: bytes
    parent: LexiconDelta | None
    depth: int  # the number of ancestors


def create_tagger_config_getter(
    model: SegmentationModel, get_config: Callable[[], DecoderConfigOwner]
) -> Callable[[bool], TaggerConfig]:
    """Return a function that builds and caches the TaggerConfig with or without entities."""

    @cache
    def get_tagger_config(with_entities: bool) -> TaggerConfig:
        tagger_config = TaggerConfig.from_tables(model.tagger, model, get_config())
        return tagger_config.for_output(model, with_entities, None)

    return get_tagger_config


class SharedLexicon:
    """A lexicon and a decoder pool for all segmenters that were derived from the same options."""

    def __init__(self, model: SegmentationModel, base_options: SegmenterOptions) -> None:
        self._model, self._base_options = model, base_options
        self._pool = DecoderPool()
        self._applied: list[LexiconDelta] = []  # the deltas in the lexicon, indexed by depth
        self._lexicon: Lexicon | None = None

    def check_out(self, delta: LexiconDelta) -> DecoderPool | None:
        """Update the lexicon to `delta` and return the pool, or None if another thread uses it."""
        if not self._pool.try_lock():
            return None
        applied, lexicon = self._applied, self._lexicon
        missing = []
        ancestor: LexiconDelta | None = delta
        while ancestor and not self._is_applied(ancestor):
            missing.append(ancestor)
            ancestor = ancestor.parent
        common_count = ancestor.depth + 1 if ancestor else 0
        while lexicon and len(applied) > common_count:
            applied.pop()
            lexicon.pop_entries()
        applied += reversed(missing)
        summary = lexicon and lexicon.get_summary()
        if not (lexicon and all(self._push_delta(lexicon, x) for x in applied[common_count:])):
            lexicon, summary = self._rebuild_lexicon(), None
        if lexicon.get_summary() != summary:
            config = self._base_options.build_config(self._model, lexicon)
            self._pool.set_config(config, create_tagger_config_getter(self._model, lambda: config))
        self._pool.unlock(delta)
        return self._pool

    def _is_applied(self, delta: LexiconDelta) -> bool:
        return delta.depth < len(self._applied) and self._applied[delta.depth] is delta

    def _rebuild_lexicon(self) -> Lexicon:
        """Build the lexicon with twice the capacity that the deltas need, so rebuilds are rare."""
        capacity = 2 * sum(len(delta.packed) for delta in self._applied) + 4 * MAX_DELTA_SIZE
        entries = self._base_options.get_packed_entries(self._model)
        lexicon = self._lexicon = Lexicon(entries, character_tables.get_matching_folds(), capacity)
        for delta in self._applied:
            self._push_delta(lexicon, delta)
        return lexicon

    def _push_delta(self, lexicon: Lexicon, delta: LexiconDelta) -> bool:
        """Add `delta`, or return False if the lexicon must be rebuilt for it.

        The phrases of `SegmenterOptions.splits` override all entries, even those added later.
        """
        return lexicon.push_entries(delta.packed, any(self._base_options.splits))


class SegmenterState:
    """All the state of a Segmenter, in one attribute that a subclass is unlikely to overwrite.

    Lexicons are built on first use, since `with_words` may be called many times before that.
    """

    def __init__(self, model: SegmentationModel, options: SegmenterOptions) -> None:
        self.model, self.options = model, options
        # KeywordRankers by their options. This package cannot import their type from `terms`.
        self.idle_rankers: dict[Hashable, list[Any]] = {}
        self.entity_finders: dict[Hashable, Any] = {}  # the EntityFinders of `ner`, by their types
        self._shared_lexicon: SharedLexicon | None = None
        self._delta: LexiconDelta | None = None
        self._checkout_count = 0

    @cached_property
    def get_config(self) -> Callable[[], DecoderConfigOwner]:
        return cache(partial(self.options.build_config, self.model))

    @cached_property
    def get_tagger_config(self) -> Callable[[bool], TaggerConfig]:
        return create_tagger_config_getter(self.model, self.get_config)

    @cached_property
    def bm25_state(self) -> SegmenterState:
        """The state with the option `fold`, which the tokens for BM25 need."""
        return SegmenterState(self.model, self.options._replace(fold=True))

    @cached_property
    def bm25_segmenter(self) -> SegmenterBase:
        options = self.options
        compute_constraints = options.compute_keep_constraints if options.keep else None
        return SegmenterBase(self.bm25_state.get_decoder_pool, compute_constraints, options.names)

    def get_output_tagger_config(self, pos: bool, names: bool, only: Tags) -> TaggerConfig | None:
        """Return the TaggerConfig for these output options, or None if they need no tags."""
        names = names or self.options.names
        if pos or names or only is not None:
            return self.get_tagger_config(False).for_output(self.model, names, only)
        return None

    def with_entries(self, packed: bytes) -> SegmenterState:
        """Return a state with more entries, which shares the lexicon if `packed` is small."""
        state = SegmenterState(self.model, self.options.with_entries(packed))
        if len(packed) <= MAX_DELTA_SIZE:
            self._shared_lexicon = self._shared_lexicon or SharedLexicon(self.model, self.options)
            depth = self._delta.depth + 1 if self._delta else 0
            state._shared_lexicon = self._shared_lexicon
            state._delta = LexiconDelta(packed, self._delta, depth)
        return state

    def with_entities(self) -> SegmenterState:
        """Return a state with the option `names`, which shares this state's lexicons."""
        state = SegmenterState(self.model, self.options._replace(names=True))
        state._shared_lexicon, state._delta = self._shared_lexicon, self._delta
        state.get_config = self.get_config
        return state

    def get_decoder_pool(self) -> tuple[DecoderPool, LexiconDelta | None]:
        """Return the shared lexicon's pool if it is available, or else a private pool.

        The second value is the version of the lexicon that the pool must have for this state.
        """
        self._checkout_count += 1
        if self._shared_lexicon and self._delta and self._checkout_count <= MAX_CHECKOUTS:
            if pool := self._shared_lexicon.check_out(self._delta):
                return pool, self._delta
        pool = DecoderPool()
        pool.set_config(self.get_config(), self.get_tagger_config)
        return pool, None
