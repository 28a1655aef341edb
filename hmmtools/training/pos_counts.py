"""Keeps the counts of tagged words in a temporary file, until a tagger is estimated from them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from hmmtools.formats._count_records import partition_records
from hmmtools.io.external_sort import Run, Sorter, Spool
from hmmtools.model._pos_lexicon import PosLexicon
from hmmtools.model.character_tables import get_tagger_folds, load_class_table
from hmmtools.model.pos_tables import PosTables
from hmmtools.training._pos_records import iterate_words, make_word_records
from hmmtools.training.counting import Batch
from hmmtools.training.memory_budget import POS_LEXICON_MEMORY, TAGGED_BATCH_MEMORY, MemoryBudget
lazy from hmmtools.training.pos_estimator import PosEstimator

MIN_TAGGER_SIZE = 1 << 17  # bytes; enough for the transitions of any number of tags


class PosCounts:
    def __init__(self, sorter: Sorter) -> None:
        self._sorter, self._spool = sorter, Spool(sorter)
        self._sorted_records: Run | None = None
        self._tag_ids = {b"^": 0, b"$": 0}  # in order of first occurrence

    def __bool__(self) -> bool:
        return bool(self._spool)

    @cached_property
    def _lexicon(self) -> PosLexicon:
        return PosLexicon(get_tagger_folds(), load_class_table())

    def extract_word_counts(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Spool the records of tagged words, and yield `batches` without them."""
        for block, records in batches:
            if b"word\t" in records:
                trigrams, words, events = partition_records(records)
                records = trigrams + events
                self._spool.add(words)
            yield block, records

    def fit_tagger(self, budget: MemoryBudget, free_size: int) -> PosTables | None:
        """Return a tagger of up to half of `free_size` bytes, or None if no word is tagged."""
        if not self:
            return None
        budget.reserve_memory(POS_LEXICON_MEMORY)
        size = min(free_size // 2, self.sort_counts(budget.get_sort_memory(TAGGED_BATCH_MEMORY)))
        tagger = self.estimate_tagger(budget.get_tagger_sort_memory(size), size)
        budget.reserve_memory(tagger.get_size())
        return tagger

    def sort_counts(self, memory: int) -> int:
        """Sort in `memory` bytes, and return an upper bound on the unpruned tagger's size."""
        chunks = (
            make_word_records(chunk, self._lexicon, self._tag_ids)
            for chunk in self._spool.read_once()
        )
        self._sorted_records = self._sorter.sort_chunks(chunks, memory, False, 0)
        return MIN_TAGGER_SIZE + 2 * self._sorted_records.size

    def estimate_tagger(self, memory: int, max_size: int) -> PosTables:
        """Return a tagger of up to `max_size` bytes. Call `sort_counts` first."""
        assert self._sorted_records
        names = ["", *(name.decode() for name in list(self._tag_ids)[2:])]
        totals: Counter[int] = Counter()
        for _, _, previous_counts, _ in iterate_words(
            self._sorted_records.read_chunks(), list(range(len(names)))
        ):
            totals.update({tag: sum(counts.values()) for tag, counts in previous_counts.items()})
        order = sorted(range(1, len(names)), key=lambda tag: (-totals[tag], names[tag]))
        tag_id_map = [0, *(order.index(tag) + 1 for tag in range(1, len(names)))]
        estimator = PosEstimator(
            [names[tag] for tag in order], self._sorted_records, tag_id_map, self._lexicon
        )
        return estimator.build_tables(self._sorter, memory, max_size)
