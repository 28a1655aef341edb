"""Assembles a trigram model within its size limit."""

from collections.abc import Iterable, Iterator

from hmmtools.io.external_sort import Run, Sorter
from hmmtools.model._symbol_table import CHARACTER_COSTS_SIZE, TYPE_PATTERN_COSTS_SIZE
from hmmtools.model.character_tables import Folding
from hmmtools.model.container import ChunkList
from hmmtools.model.model_file import AdaptationLexicon, TrigramTables, encode_model
from hmmtools.model.pos_tables import PosTables
from hmmtools.training._trigram_records import (
    FOLDED_CODE_POINT_COUNT,
    RESERVED_CODE_POINT,
    CorpusStatistics,
)
from hmmtools.training.alphabet import Alphabet
from hmmtools.training.counting import Batch
from hmmtools.training.first_order import estimate_bmes_hmm, find_frequent_characters
from hmmtools.training.pos_counts import PosCounts
from hmmtools.training.pruning import prune_to_size
from hmmtools.training.settings import Settings

FILE_OVERHEAD = 512  # bytes in a model file besides its tables


class ModelBuilder:
    """Reads and sorts the counts, and holds every part of the model except its cost tables."""

    def __init__(self, batches: Iterable[Batch], sorter: Sorter, settings: Settings) -> None:
        folding = Folding(RESERVED_CODE_POINT, FOLDED_CODE_POINT_COUNT)
        self.statistics = CorpusStatistics(folding)
        self.pos_counts = PosCounts(sorter)
        self.budget = settings.create_memory_budget()
        self.tagger: PosTables | None = None
        self.lexicon: AdaptationLexicon | None = None
        self._sorter = sorter
        self._size_limit = settings.get_size_limit()

        self.trigrams = sorter.sort_chunks(
            self._make_trigram_records(batches),
            self.budget.get_sort_memory(),
            has_scores=False,
            max_in_memory_size=self.budget.max_in_memory_size,
        )
        self._packed_hmm, self._training_size = estimate_bmes_hmm(self.statistics, settings)
        character_counts = (
            (code_point, sum(label_counts))
            for code_point, label_counts in find_frequent_characters(self.statistics, settings)
        )
        base = settings.base.tables if settings.base else None
        self.alphabet = Alphabet(character_counts, folding, settings.get_max_alphabet_size(), base)

    def _make_trigram_records(self, batches: Iterable[Batch]) -> Iterator[bytes]:
        for block, records in self.pos_counts.extract_word_counts(batches):
            with block.add_error_location():
                yield self.statistics.make_records(records)

    def get_free_size(self) -> int:
        """Return the bytes of the model file that remain for the bigram and trigram tables."""
        alphabet = self.alphabet
        used_size = FILE_OVERHEAD + len(self._packed_hmm) + TYPE_PATTERN_COSTS_SIZE
        used_size += len(alphabet.characters) + len(alphabet.symbols)
        used_size += (1 + CHARACTER_COSTS_SIZE) * len(alphabet.character_types)
        used_size += self.tagger.get_size() if self.tagger else 0
        used_size += len(self.lexicon.pack()) if self.lexicon else 0
        return self._size_limit - used_size

    def add_tagger(self) -> None:
        """Fit a tagger to the tagged words in the counts, if there are any."""
        self.tagger = self.pos_counts.fit_tagger(self.budget, self.get_free_size())

    def sort_ngrams(self, chunks: Iterable[bytes], memory: int) -> Run:
        """Sort bigram and trigram records in `memory` bytes, adding the costs of equal keys."""
        return self._sorter.sort_chunks(
            chunks, memory, has_scores=True, max_in_memory_size=self.budget.max_in_memory_size
        )

    def build_tables(
        self, records: Run, character_costs: bytes, pattern_costs: bytes
    ) -> TrigramTables:
        """Return the tables, with as many of the sorted n-gram `records` as fit."""
        self.trigrams.file.close()
        alphabet = self.alphabet
        symbol_count = len(alphabet.character_types)
        table_builder = prune_to_size(records, symbol_count, self.get_free_size(), self.budget)
        return TrigramTables(
            alphabet.characters,
            alphabet.symbols,
            alphabet.character_types,
            character_costs,
            pattern_costs,
            *table_builder.build_tables(),
            symbol_count,
        )

    def encode_model(self, tables: TrigramTables) -> ChunkList:
        return encode_model(
            self._packed_hmm, self._training_size, tables, self.tagger, self.lexicon
        )
