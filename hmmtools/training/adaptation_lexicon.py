"""Extracts from counts the words and tags that an adapted model stores in its lexicon.

Three characters of context cannot distinguish 中国人民银行 from 中国人民很, so scores that joined
the first would join the second too. A lexicon is exact. Sentence records give their words directly.
A word list is counted only as trigrams, so its longer words are rebuilt by chaining those.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from hmmtools.errors import LineError, format_parameter
from hmmtools.formats._count_records import partition_records, separate_sentences
from hmmtools.io._radix_sort import RECORD_SIZE
from hmmtools.io.external_sort import Run, Sorter, Spool
from hmmtools.model.model_file import AdaptationLexicon
from hmmtools.training._trigram_index import TrigramIndex, iterate_word_ngrams, make_index_records
from hmmtools.training.counting import Batch, unpack_records
from hmmtools.training.memory_budget import BYTES_PER_LEXICON_ITEM

MAX_LEXICON_RECORDS = 1 << 18  # tagged words
MAX_WORD_LENGTH = 32  # characters in a word
BASE_CHAIN_LIMIT = (
    4096  # the limit on chained prefixes is this, plus CHAINS_PER_NGRAM for each n-gram
)
CHAINS_PER_NGRAM = 8
SENTENCE_MEMORY_FACTOR = 4  # bytes in memory for each byte of a sentence's record


class LexiconExtractor:
    """Call `spool_batches`, `sort_trigrams` and `read_counts`, then the `extract_` methods."""

    sentences: list[str]  # distinct and sorted, with a space between words
    _index: TrigramIndex
    _trigrams: Run

    def __init__(self, sorter: Sorter) -> None:
        self._sorter = sorter
        self._trigram_records, self._word_records = Spool(sorter), Spool(sorter)
        self._sentence_records, self._sentence_size = Spool(sorter), 0
        self._max_chains = BASE_CHAIN_LIMIT
        self._short_words: set[str] = set()  # words of two or three characters
        self._first_trigrams: set[str] = set()  # the first trigram of each longer word
        self._later_trigrams: set[str] = set()  # later trigrams, each with its last label, M or E
        self._tags: dict[str, Counter[str]] = {}

    def spool_batches(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Copy `batches` to disk for `read_counts`, and yield them without their sentences."""
        for block, records in batches:
            sentences, others = separate_sentences(records)
            trigrams, words, _ = partition_records(others)
            self._trigram_records.add(trigrams)
            self._word_records.add(words)
            self._sentence_records.add(sentences)
            self._sentence_size += len(sentences)
            yield block, others

    def sort_trigrams(self, memory: int) -> int:
        """Sort in `memory` bytes; return the bytes that `read_counts` and `extract_words` need."""
        records = map(make_index_records, self._trigram_records.read_once())
        trigrams = self._trigrams = self._sorter.sort_chunks(
            records, memory, has_scores=False, max_in_memory_size=0
        )
        item_count = sum(1 for _ in iterate_word_ngrams(trigrams.read_chunks()))
        if self._word_records:
            item_count += min(trigrams.size // RECORD_SIZE, MAX_LEXICON_RECORDS)
        sentence_memory = SENTENCE_MEMORY_FACTOR * self._sentence_size
        return trigrams.size + BYTES_PER_LEXICON_ITEM * item_count + sentence_memory

    def read_counts(self, character_count: int) -> None:
        """Load the spooled counts. `character_count` is the sum of the counts of all trigrams."""
        self._index = TrigramIndex(self._trigrams.read_chunks(), self._trigrams.size)
        if self._read_sentences() < character_count:
            self._read_word_ngrams()
        self._trigrams.file.close()
        for words in self._word_records.read_once():
            for (_, _, tag, _, word), count in unpack_records(words):
                self._tags.setdefault(word, Counter())[tag] += count
            if len(self._tags) > MAX_LEXICON_RECORDS:
                remedy = f"use {format_parameter('new_standard', True)}"
                raise LineError(None, f"over {MAX_LEXICON_RECORDS} tagged words; {remedy}")

    def _read_sentences(self) -> int:
        """Return how many counted characters the sentences account for."""
        sentences, character_count = set(), 0
        for records in self._sentence_records.read_once():
            for (_, labels, text), count in unpack_records(records):
                spans = (match.span() for match in re.finditer("S|BM*E", labels))
                sentences.add(" ".join(text[start:stop] for start, stop in spans))
                character_count += count * len(text)
        self.sentences = sorted(sentences)
        return character_count

    def _read_word_ngrams(self) -> None:
        for ngram, starts_word, ends_word in iterate_word_ngrams(self._trigrams.read_chunks()):
            self._max_chains += CHAINS_PER_NGRAM
            if ngram.isascii():  # the text rules join these, and they would chain without end
                continue
            if not starts_word:
                self._later_trigrams.add(ngram + "ME"[ends_word])
            else:
                (self._short_words if ends_word else self._first_trigrams).add(ngram)

    def _chain_long_words(self) -> Iterator[str]:
        """Yield the words of over three characters that the trigrams chain into, shortest first.

        Where two words share a bigram, the chains also join the start of one to the end of the
        other. Such a word is harmless, but their number is unbounded, so chaining stops at a limit.
        """
        suffixes: dict[str, list[str]] = {}
        for trigram in self._later_trigrams:
            suffixes.setdefault(trigram[:2], []).append(trigram[2:])
        chains, chain_count = list(self._first_trigrams), 0
        for _ in range(MAX_WORD_LENGTH - 3):
            chain_count += sum(len(suffixes.get(chain[-2:], ())) for chain in chains)
            if chain_count > self._max_chains:
                return
            longer = [chain + suffix for chain in chains for suffix in suffixes.get(chain[-2:], ())]
            yield from (chain[:-1] for chain in longer if chain[-1] == "E")
            # A chain that repeats a trigram is a cycle, and is dropped.
            chains = [x[:-1] for x in longer if x[-1] == "M" and x[-4:-1] not in x[:-2]]

    def _is_ambiguous(self, word: str) -> bool:
        """Return whether the counts also split `word`, so that the context must decide."""
        ngrams = (word[i : i + 3] for i in range(max(len(word) - 2, 1)))
        return len(word) > 1 and all(map(self._index.has_inner_boundary, ngrams))

    def extract_words(
        self, base: AdaptationLexicon, needs_entry: Callable[[str], bool]
    ) -> list[str]:
        """Return the words of `base` and those that `needs_entry` accepts, less ambiguous ones."""
        candidates = {word for line in self.sentences for word in line.split(" ")}
        candidates.update(self._short_words, self._chain_long_words())
        eligible = (
            word for word in candidates if 1 < len(word) <= MAX_WORD_LENGTH and not word.isascii()
        )
        words = {*base.words, *filter(needs_entry, eligible)}
        return sorted(word for word in words if not self._is_ambiguous(word))

    def extract_tags(self, base: AdaptationLexicon, known_tags: Iterable[str]) -> dict[str, str]:
        """Return the tags of `base`, updated with each word's most frequent tag.

        A word with several tags, all in `known_tags`, gets no entry: the tagger chooses by context.
        """
        tags, known_tags = dict(base.tags), set(known_tags)
        for word, counts in self._tags.items():
            tags.pop(word, None)
            if len(word) <= MAX_WORD_LENGTH and (
                len(counts) == 1 or not known_tags.issuperset(counts)
            ):
                tags[word] = max(sorted(counts), key=counts.__getitem__)
        return dict(sorted(tags.items()))
