"""Checks that an adapted model reproduces its corrections, and adds splits where it does not.

N-gram scores and lexicon words generalize, so they can lose to the base model or to the text
rules. A split is exact: it fixes the boundaries of a mismatch wherever the same context
words surround it.
"""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from hmmtools.model.character_tables import load_matching_map
from hmmtools.model.model_file import Model
from hmmtools.segmentation._string_api import SegmenterBase
from hmmtools.segmentation.model import SegmentationModel
from hmmtools.segmentation.options import SegmenterOptions
from hmmtools.segmentation.state import SegmenterState

CONTEXT_SIZES = 1, 2, 4, 16  # words on each side of a mismatch, in successive rounds
MAX_SPLIT_LENGTH = 255  # characters, spaces included, as for any entry of a word list

Words = tuple[str, ...]
Mismatches = dict[Words, list[str]]  # the model's words, by the expected words of the sentence


def get_boundaries(words: Words | list[str]) -> list[int]:
    return [0, *accumulate(map(len, words))]


def fold_words(words: Words) -> str:
    """Return the text of `words` in the form in which splits are matched."""
    return "".join(words).translate(load_matching_map())


def find_wrong_spans(expected: Words, actual: list[str], context_size: int) -> list[range]:
    """Return disjoint ranges of indexes in `expected`: the wrong words, with context words."""
    actual_spans = set(pairwise(get_boundaries(actual)))
    spans: list[range] = []
    for index, span in enumerate(pairwise(get_boundaries(expected))):
        if span not in actual_spans:
            start = max(index - context_size, 0)
            if spans and start < spans[-1].stop:
                start = spans.pop().start
            spans.append(range(start, min(index + 1 + context_size, len(expected))))
    return spans


class Verifier:
    """Call `repair_model`, and then `get_splits` and `describe_mismatches`."""

    def __init__(self, sentences: list[str], splits: Iterable[str]) -> None:
        """`sentences` and the base model's `splits` have a space between words."""
        self._sentences = sentences
        self._splits = {fold_words(words): words for words in (tuple(x.split(" ")) for x in splits)}
        self._contradicted: set[str] = set()  # folded texts that the corpus segments in two ways
        self._mismatches: Mismatches = {}

    def get_splits(self) -> list[str]:
        return sorted(map(" ".join, self._splits.values()))

    def repair_model(self, model: Model) -> None:
        """Add and remove splits until only the mismatches that no split can fix remain."""
        self._find_mismatches(model)
        for context_size in CONTEXT_SIZES:
            if self._add_splits(context_size):
                self._find_mismatches(model)

    def _find_mismatches(self, model: Model) -> None:
        """Segment all sentences, and again after removing any splits that they contradict."""
        while True:
            model.lexicon = model.lexicon._replace(splits=self.get_splits())
            options = SegmenterOptions((), (), (), (), True)
            state = SegmenterState(SegmentationModel(model), options)
            segment = SegmenterBase(state.get_decoder_pool, None, False).cut
            self._mismatches = {
                tuple(expected): actual
                for expected in (sentence.split(" ") for sentence in self._sentences)
                if (actual := segment("".join(expected))) != expected
            }
            del state, segment
            contradicted = set(self._find_contradicted_splits())
            if not contradicted:
                return
            self._contradicted |= contradicted
            for text in contradicted:
                del self._splits[text]

    def _find_contradicted_splits(self) -> Iterator[str]:
        lengths: dict[str, set[int]] = {}  # of the splits, by their first two characters
        for text in self._splits:
            lengths.setdefault(text[:2], set()).add(len(text))
        for expected in self._mismatches if lengths else ():
            sentence, boundaries = fold_words(expected), set(get_boundaries(expected))
            for start in range(len(sentence)):
                for length in lengths.get(sentence[start : start + 2], ()):
                    if words := self._splits.get(text := sentence[start : start + length]):
                        offsets = [i for i in range(len(text) + 1) if start + i in boundaries]
                        if offsets != get_boundaries(words):
                            yield text

    def _add_splits(self, context_size: int) -> bool:
        """Return whether any was added."""
        old_count = len(self._splits)
        for expected, actual in self._mismatches.items():
            for span in find_wrong_spans(expected, actual, context_size):
                words = expected[span.start : span.stop]
                text, phrase = fold_words(words), " ".join(words)
                is_valid = len(phrase) <= MAX_SPLIT_LENGTH and phrase.split() == list(words)
                if is_valid and text not in self._contradicted:
                    self._splits.setdefault(text, words)
        return len(self._splits) > old_count

    def describe_mismatches(self) -> list[str]:
        """Return one message for each distinct mismatch, with two context words on each side."""
        messages = set()
        for expected, actual in self._mismatches.items():
            offsets, actual_offsets = get_boundaries(expected), get_boundaries(actual)
            sentence = "".join(expected)
            for span in find_wrong_spans(expected, actual, 2):
                start, stop = offsets[span.start], offsets[span.stop]
                boundaries = [start, *(x for x in actual_offsets if start < x < stop), stop]
                result = " ".join(sentence[a:b] for a, b in pairwise(boundaries))
                correction = " ".join(expected[span.start : span.stop])
                messages.add(
                    f"could not learn '{correction}', which is cut as '{result}'; "
                    "check it for invisible characters, and for a correction that contradicts it"
                )
        return sorted(messages)
