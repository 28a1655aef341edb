"""Extracts the keywords, terms and new words of raw text; see hmm-terms(1)."""

from array import array
from collections.abc import Iterable
from functools import cached_property, partial

from hmmtools.errors import format_parameter
from hmmtools.io import parallel
from hmmtools.io.text_reader import Block, Source, read_blocks
from hmmtools.model import character_tables, pos_tables
from hmmtools.segmentation._workspace import ENTITY_TAGS, Workspace
from hmmtools.segmentation.options import pack_user_words
from hmmtools.segmentation.state import SegmenterState
from hmmtools.segmentation.tagger_config import TaggerConfig, Tags
from hmmtools.terms._candidates import CandidateFinderOwner
from hmmtools.terms._entity_statistics import EntityCollector
from hmmtools.terms._keywords import KeywordRanker, check_term_count
from hmmtools.terms._new_word_statistics import NewWordCollector
from hmmtools.terms._term_statistics import TermCollector
from hmmtools.terms.coarse_tags import NOUN_TAGS, build_coarse_tags
from hmmtools.terms.entities import select_frequent_entities
from hmmtools.terms.new_words import MIN_NEW_WORD_COUNT, NewWordSource, select_new_words
from hmmtools.terms.ranking import select_terms
from hmmtools.terms.two_pass import MAX_CANDIDATES, SpooledText
from hmmtools.terms.vocabulary import load_vocabulary
from hmmtools.terms.weights import load_weights

DEFAULT_TERM_COUNT, DEFAULT_KEYWORD_COUNT = 50, 5


def validate_term_options(max_count: int, new: bool, only: Tags) -> None:
    if new and only is not None:
        raise ValueError(
            f"{format_parameter('new', True)} cannot be combined with {format_parameter('only')}, "
            "since a new word has no reliable part of speech"
        )
    check_term_count(max_count)


class TermExtractor:
    """Extracts terms with one model, the user's word lists and one tag filter."""

    def __init__(
        self,
        state: SegmenterState,
        only: Tags = None,
        *,
        new: bool = False,
        single_words: bool = False,
    ) -> None:
        """Use the model's own tagger if its tag set is recognized or if `only` is given.

        New words hardly depend on tags, so with `new` the built-in tagger serves any language.
        """
        model = state.model
        self._state, self._config, self._single_words = state, state.get_config(), single_words
        tables = model.own_tagger
        if not tables or (only is None and NOUN_TAGS.isdisjoint(tables.tags)):
            tables = pos_tables.load_built_in_pos_tables() if new else model.load_built_in_tagger()
        tagger_config = TaggerConfig.from_tables(tables, model, self._config)
        self._merges_entities = not new and not model.own_tagger
        tag_filter = tagger_config.select_tags(only)
        coarse_tags = build_coarse_tags(tagger_config, tables.tags, tag_filter.selected_tags)
        self._pos_config = tagger_config._replace(coarse_tags=coarse_tags)
        self._has_tag_filter = bool(tag_filter.selected_tags)
        selected = tag_filter.get_selected_tag_names()
        selects_only_entities = self._merges_entities and selected <= set(ENTITY_TAGS)
        self._entity_tags = selected if selects_only_entities else set()
        self._weights = array("d", load_weights("keywords").values())

    @cached_property
    def _tagger_config(self) -> TaggerConfig:
        """Load the NER model on first use, so that it takes no memory while new words are found."""
        config = self._pos_config
        return config.with_entities(self._state.model) if self._merges_entities else config

    def _create_finder(self) -> CandidateFinderOwner:
        """Create the working memory for one thread."""
        workspace = Workspace(self._config)
        workspace.set_tagger(self._tagger_config)
        return CandidateFinderOwner(
            workspace,
            load_vocabulary(),
            character_tables.get_matching_folds(),
            self._tagger_config.coarse_tags,
            self._has_tag_filter,
            self._single_words,
        )

    def create_keyword_ranker(self) -> KeywordRanker:
        return KeywordRanker(self._create_finder(), self._weights)

    def write_keywords(
        self, sources: Iterable[Source], max_count: int, write: parallel.Write, jobs: int | None
    ) -> None:
        """Write a line of up to `max_count` keywords for each input line."""

        def create_worker() -> parallel.Worker:
            ranker, is_inside_line = self.create_keyword_ranker(), False

            def process_block(block: Block, write: parallel.Write) -> None:
                nonlocal ranker, is_inside_line
                write(memoryview(ranker.feed(block.data, max_count).encode()))
                was_inside_line, is_inside_line = is_inside_line, not block.data.endswith(b"\n")
                if was_inside_line and not is_inside_line:
                    ranker = self.create_keyword_ranker()  # frees the memory of a long line

            return process_block

        blocks = (block for source in sources for block in read_blocks(source, cr_ends_line=False))
        parallel.process_blocks(blocks, create_worker, write, jobs)

    def extract_terms(self, text: SpooledText, max_count: int) -> list[tuple[str, int]]:
        """Return the best terms with their counts, or the entities if `only` has just such tags."""
        if self._entity_tags:
            return self._extract_entities(text, max_count)
        collector = TermCollector(self._weights)
        text.run_two_passes(collector, self._create_finder)
        return select_terms(collector.get_results(), self._has_tag_filter, max_count)

    def _extract_entities(self, text: SpooledText, max_count: int) -> list[tuple[str, int]]:
        """Add the text's new words to the dictionary first, so that no occurrence is split."""
        state = self._state
        new_words = dict(TermExtractor(state, new=True).extract_new_words(text, MAX_CANDIDATES))
        # The user's entries come last, so that they take precedence.
        entries = pack_user_words(list(new_words), "entry"), *state.options.entries
        extended_state = SegmenterState(state.model, state.options._replace(entries=entries))
        extractor = TermExtractor(extended_state, self._entity_tags)
        tag_names = extractor._tagger_config.tag_names
        collector = EntityCollector([tag_names.index(tag) for tag in (*ENTITY_TAGS, "n", "v")])
        text.run_two_passes(collector, extractor._create_finder)
        candidates = collector.get_results()
        return select_frequent_entities(candidates, new_words, self._entity_tags, max_count)

    def collect_new_word_features(self, text: SpooledText) -> NewWordSource:
        collector = NewWordCollector()
        text.run_two_passes(collector, self._create_finder)
        return partial(collector.get_results, self._create_finder(), MIN_NEW_WORD_COUNT)

    def extract_new_words(self, text: SpooledText, max_count: int) -> list[tuple[str, int]]:
        return select_new_words(self.collect_new_word_features(text), max_count)
