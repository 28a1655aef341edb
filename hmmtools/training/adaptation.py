"""Adapts the scores of a base model where the counts contradict it.

By default the change is local to the words of the counts. The features that all text shares
(characters and type patterns) are updated only for a new standard.
"""

import math
from collections import Counter
from collections.abc import Iterator

from hmmtools.errors import HmmError, LineError, format_parameter
from hmmtools.hmm.model import IMPOSSIBLE, Distribution, Hmm
from hmmtools.io._radix_sort import RECORD_SIZE
from hmmtools.io.external_sort import Run
from hmmtools.io.files import Path
from hmmtools.model._symbol_table import CHARACTER_COSTS_SIZE, RESERVED_SYMBOL_TYPES, assign_symbols
from hmmtools.model._table_builder import extract_records
from hmmtools.model.character_tables import load_class_table
from hmmtools.model.model_file import Model
from hmmtools.training._crf_adaptation import CrfAdapter
from hmmtools.training._sequence_sampler import MarkovChainBuilder
from hmmtools.training._trigram_records import CorpusStatistics, compute_boundary_diversity
from hmmtools.training.adaptation_lexicon import LexiconExtractor
from hmmtools.training.alphabet import Alphabet
from hmmtools.training.memory_budget import MemoryBudget
from hmmtools.training.trigram_estimator import ProgressCallback, iterate_groups

MAX_TRIGRAMS = 1 << 22  # trigrams to train on; beyond this, the most frequent
MAX_DELTAS = 1 << 18  # bigrams and trigrams that can be adapted
SENTENCE_EPOCHS = 20  # over the corpus, limited by MAX_SAMPLE_LENGTH
DICTIONARY_EPOCHS = 40
MAX_SAMPLE_LENGTH = 20_000_000  # characters
PROGRESS_STEPS = 100  # training is divided into this many parts
# These were tuned on the same data as the learning rates in _crf_adaptation.py.
PLAIN_RATE_SCALE = 0.07  # for a base without classifier scores, such as a Thai one
RARE_BIGRAM_FREQUENCY = 3e-5  # a word with a rarer bigram may be unknown to the base
MIN_DIVERSITY = 1000  # for a new standard; about forty sentences reach it
INTERPOLATION_WEIGHT = 0.8  # of a new standard in the first-order HMM


def load_base(path: Path | None) -> Model | None:
    if path is None:
        return None
    model = Model.load(path)
    if not model.tables:
        raise HmmError(f"{model.name}: a first-order model cannot be a base; use one of order 2")
    if model.read_entity_model():
        raise HmmError(
            f"{model.name}: an entity model cannot be a base, since its entities depend on its "
            "words; use a dictionary with it instead"
        )
    with model.wrap_format_errors():
        model.tables.build_symbol_table()
    return model


def check_diversity(trigrams: Run, alphabet: Alphabet) -> None:
    """Reject a corpus so uniform that the shared features would overfit its few words."""
    groups = iterate_groups(trigrams, alphabet)
    character_groups = (group for group in groups if group.middle >= len(RESERVED_SYMBOL_TYPES))
    chunks = (chunk for group in character_groups for chunk in group.read_chunks())
    if compute_boundary_diversity(chunks) < MIN_DIVERSITY:
        raise LineError(
            None,
            "this corpus is too small or too uniform to define a standard; give a few hundred "
            f"different sentences, or remove {format_parameter('new_standard', True)}",
        )


def _compute_min_count(trigrams: Run) -> int:
    """Return the lowest count threshold that selects at most MAX_TRIGRAMS trigrams.

    The trigrams with the highest count are always selected.
    """
    remaining, min_count = trigrams.size // RECORD_SIZE, 1
    counts: Counter[int] = Counter()
    for chunk in trigrams.read_chunks() if remaining > MAX_TRIGRAMS else ():
        counts.update(memoryview(chunk).cast("Q")[1::2])
    for count in sorted(counts):
        if remaining <= MAX_TRIGRAMS or remaining == counts[count]:
            break
        remaining, min_count = remaining - counts[count], count + 1
    return min_count


class Adapter:
    """Trains the deltas to a base model, and applies them.

    Call `select_lexicon_words` (for local adaptation only), `train_crf`, `make_records` and
    `build_dense_tables`, in that order.
    """

    def __init__(
        self,
        base: Model,
        trigrams: Run,
        alphabet: Alphabet,
        budget: MemoryBudget,
        extractor: LexiconExtractor | None,
    ) -> None:
        """With an `extractor` the adaptation is local; without one, it learns a new standard."""
        assert base.tables
        is_local = extractor is not None
        self._trigram_count = min(trigrams.size // RECORD_SIZE, MAX_TRIGRAMS)
        max_deltas = min(2 * self._trigram_count, MAX_DELTAS)
        if extractor:
            sort_memory = budget.get_sort_memory(budget.max_in_memory_size)
            budget.reserve_memory(extractor.sort_trigrams(sort_memory))
        symbol_count = len(alphabet.character_types)
        self.sort_memory = budget.reserve_for_adaptation(
            symbol_count, self._trigram_count, max_deltas, is_local
        )
        self._base, self._base_lexicon = base.tables, base.lexicon
        self._trigrams, self._alphabet = trigrams, alphabet
        rate_scale = 1 if base.tables.has_classifier_scores() else PLAIN_RATE_SCALE
        self.crf = CrfAdapter(base, alphabet.character_types, rate_scale, max_deltas, is_local)

    def select_lexicon_words(self, extractor: LexiconExtractor, character_count: int) -> list[str]:
        """Return the words of the adaptation lexicon, and exclude them from CRF training."""
        alphabet, table = self._alphabet, load_class_table()
        assign_symbols(table, alphabet.characters, alphabet.symbols, len(alphabet.character_types))
        symbol_table = table.cast("I")

        def get_symbols(word: str) -> list[int]:
            return [symbol_table[ord(character)] & 0xFFFF for character in word]

        def needs_entry(word: str) -> bool:
            """Return whether `word` needs a lexicon entry.

            A common word that the base knows must not be joined everywhere (个人, for example). Nor
            must a word of common bigrams in a script without classifier scores, such as Thai: it
            would often match by accident.
            """
            frequency = self.crf.get_min_bigram_frequency(get_symbols(word))
            if frequency < RARE_BIGRAM_FREQUENCY or not self._base.has_classifier_scores():
                return frequency < RARE_BIGRAM_FREQUENCY
            return len(word) > 3 or not self.crf.is_single_word(get_symbols(word))

        extractor.read_counts(character_count)
        words = extractor.extract_words(self._base_lexicon, needs_entry)
        for symbols in map(get_symbols, words):
            # Trigrams with a reserved symbol belong to other words too.
            if min(symbols) >= len(RESERVED_SYMBOL_TYPES):
                self.crf.exclude_word(symbols)
        return words

    def train_crf(self, statistics: CorpusStatistics, report_progress: ProgressCallback) -> None:
        chain, min_count = (
            MarkovChainBuilder(self._trigram_count),
            _compute_min_count(self._trigrams),
        )
        for group in iterate_groups(self._trigrams, self._alphabet):
            chain.add_trigrams(group.middle, group.read_chunks(), min_count)
        sentence_transitions, dictionary_transitions = chain.link_transitions()
        text_length = 0
        if sentence_transitions:
            text_length = statistics.character_count - statistics.dictionary_character_count
        text_per_step = math.ceil(
            min(SENTENCE_EPOCHS * text_length, MAX_SAMPLE_LENGTH) / PROGRESS_STEPS
        )
        dictionary_per_step = math.ceil(
            min(DICTIONARY_EPOCHS * dictionary_transitions, MAX_SAMPLE_LENGTH) / PROGRESS_STEPS
        )
        for step in range(PROGRESS_STEPS):
            self.crf.train_on_samples(chain.buffer, text_per_step, False)
            self.crf.train_on_samples(chain.buffer, dictionary_per_step, True)
            report_progress(step + 1, PROGRESS_STEPS)

    def make_records(self) -> Iterator[bytes]:
        """Yield the unsorted records of the adapted model's bigrams and trigrams."""
        base = self._base
        base_records = extract_records(
            base.bucket_ranges, base.displacements, base.trigrams, base.bigrams
        )
        yield from map(self.crf.apply_deltas, base_records)
        yield from self.crf.make_new_records()

    def build_dense_tables(self) -> tuple[bytes, bytes]:
        """Return the adapted costs of characters and of type patterns.

        A new symbol starts with the costs of an unknown character of its type.
        """
        costs, size = self._base.character_costs, CHARACTER_COSTS_SIZE
        new_types = self._alphabet.character_types[len(self._base.character_types) :]
        costs += b"".join(costs[i * size : (i + 1) * size] for i in new_types)
        character_costs, pattern_costs = self.crf.build_dense_tables(
            costs, self._base.type_pattern_costs
        )
        if not self._base.has_classifier_scores():
            pattern_costs = self._base.type_pattern_costs
        return character_costs, pattern_costs


def interpolate_hmms(new: Hmm, base: Hmm, weight: float = INTERPOLATION_WEIGHT) -> Hmm:
    """Return the mixture of two HMMs with the same states, in which `new` has `weight`."""

    def mix_distributions(
        a: Distribution, b: Distribution, a_default: float, b_default: float
    ) -> Distribution:
        return {
            key: math.log(
                weight * math.exp(a.get(key, a_default))
                + (1 - weight) * math.exp(b.get(key, b_default))
                + 1e-300
            )
            for key in sorted({*a, *b})
        }

    hmm = Hmm(
        new.states, mix_distributions(new.start, base.start, IMPOSSIBLE, IMPOSSIBLE), {}, {}, {}
    )
    unseen = mix_distributions(new.unseen, base.unseen, IMPOSSIBLE, IMPOSSIBLE)
    symbol_count = len({*new.get_symbols(), *base.get_symbols()}) + 1
    for state in new.states:
        hmm.transition[state] = mix_distributions(
            new.transition[state], base.transition[state], IMPOSSIBLE, IMPOSSIBLE
        )
        seen = mix_distributions(
            new.emission[state],
            base.emission[state],
            new.unseen[state],
            base.unseen.get(state, IMPOSSIBLE),
        )
        unseen_mass = (symbol_count - len(seen)) * math.exp(unseen[state])
        total = math.fsum(map(math.exp, seen.values())) + unseen_mass
        hmm.emission[state] = {symbol: value - math.log(total) for symbol, value in seen.items()}
        hmm.unseen[state] = unseen[state] - math.log(total)
    return hmm
