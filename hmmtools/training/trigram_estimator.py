"""Estimates the trigram model's costs from sorted counts, one middle character at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from hmmtools.io._radix_sort import RECORD_SIZE
from hmmtools.io.external_sort import CHUNK_SIZE, Run
from hmmtools.training._classifier import Classifier
from hmmtools.training._kneser_ney import Smoother
from hmmtools.training._trigram_records import count_groups, decode_trigrams
from hmmtools.training.alphabet import NO_SYMBOL, Alphabet

ProgressCallback = Callable[[int, int], None]  # called with the work done and the total work

# The bits of entropy per character at which the confidence in the classifier is 0 and 1.
MIN_ENTROPY, MAX_ENTROPY = 5.5, 9.5


def compute_confidence(entropy: float) -> float:
    """Return the confidence in the classifier, from 0 to 1, for `entropy` bits per character.

    Three characters determine a boundary in Chinese, at over 9 bits each, but not in Thai, at 5.
    """
    return min(max((entropy - MIN_ENTROPY) / (MAX_ENTROPY - MIN_ENTROPY), 0), 1)


class TrigramGroup:
    """The labeled trigrams with one middle symbol. A group of over one chunk is not cached."""

    def __init__(self, run: Run, start: int, end: int, middle: int, alphabet: Alphabet) -> None:
        self._run, self._start, self._alphabet = run, start, alphabet
        self.middle, self.end = middle, end
        self._cached_chunks = list(self._decode_chunks()) if end - start <= CHUNK_SIZE else None

    def _decode_chunks(self) -> Iterator[bytearray]:
        for chunk in self._run.read_chunks(self._start, self.end):
            yield decode_trigrams(chunk, memoryview(self._alphabet.symbols_by_code_point))

    def read_chunks(self) -> Iterable[bytearray]:
        return self._cached_chunks or self._decode_chunks()


def iterate_groups(trigrams: Run, alphabet: Alphabet) -> Iterator[TrigramGroup]:
    """Yield the groups of the sorted `trigrams`, except those of characters outside `alphabet`."""
    sizes: dict[int, int] = {}
    for chunk in trigrams.read_chunks():
        count_groups(chunk, sizes)
    end = 0
    for code_point, record_count in sizes.items():
        start, end = end, end + record_count * RECORD_SIZE
        if (middle := alphabet.symbols_by_code_point[code_point]) != NO_SYMBOL:
            yield TrigramGroup(trigrams, start, end, middle, alphabet)


class TrigramEstimator:
    """Call `estimate_characters`, then `make_records`, then `build_dense_tables`."""

    def __init__(self, trigrams: Run, alphabet: Alphabet, refine: bool) -> None:
        self._trigrams = trigrams
        self._classifier = Classifier(alphabet.character_types)
        confidence = compute_confidence(alphabet.entropy)
        self._smoother = Smoother(alphabet.character_types, confidence, refine)
        self._iterate_groups = partial(iterate_groups, trigrams, alphabet)

    def _add_group(self, group: TrigramGroup) -> None:
        for chunk in group.read_chunks():
            self._smoother.add_trigrams(group.middle, chunk)

    def _end_group(self, group: TrigramGroup) -> None:
        self._smoother.end_group()
        for chunk in group.read_chunks():
            self._classifier.reset_bigram_weights(chunk)

    def estimate_characters(self, report_progress: ProgressCallback) -> None:
        """Run the first pass, a third of the work, which estimates what all groups share."""
        for group in self._iterate_groups():
            self._add_group(group)
            self._smoother.count_characters(group.middle)
            for chunk in group.read_chunks():
                self._classifier.train_group(group.middle, chunk, True)
            self._end_group(group)
            report_progress(group.end, 3 * self._trigrams.size)
        self._smoother.normalize_counts()

    def make_records(self, report_progress: ProgressCallback) -> Iterator[bytes]:
        """Run the second pass: yield unsorted n-gram records, whose equal keys must be summed."""
        smoother, classifier = self._smoother, self._classifier
        for group in self._iterate_groups():
            self._add_group(group)
            smoother.start_records()
            for chunk in group.read_chunks():
                classifier.train_group(group.middle, chunk, False)
                yield smoother.make_trigram_records(group.middle, chunk)
            for chunk in group.read_chunks():
                classifier.train_group(group.middle, chunk, False)
            yield smoother.make_bigram_records(group.middle, classifier.bigrams)
            self._end_group(group)
            report_progress(self._trigrams.size + 2 * group.end, 3 * self._trigrams.size)

    def build_dense_tables(self) -> tuple[bytes, bytes]:
        """Return the costs of characters and of type patterns."""
        characters = self._smoother.build_character_costs(self._classifier.characters)
        patterns = self._smoother.build_type_pattern_costs(self._classifier.type_patterns)
        return bytes(characters), bytes(patterns)
