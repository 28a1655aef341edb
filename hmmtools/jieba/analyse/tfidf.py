"""jieba.analyse.tfidf. With no IDF table, the keywords are those of hmm-terms(1)."""

import math
import os
from collections.abc import Collection, Iterable
from typing import Any, ClassVar

from hmmtools.errors import HmmError
from hmmtools.io import files, text_reader
from hmmtools.io.files import Path
from hmmtools.jieba import posseg, unsupported
from hmmtools.jieba._compat import Text, strdecode
from hmmtools.jieba._keyword_candidates import add_counted_words, count_candidates, filter_weights
from hmmtools.jieba._pair import Pair
from hmmtools.jieba._punctuation import split_punctuation_runs
from hmmtools.jieba.tokenizer import dt
lazy from hmmtools.terms import _keywords as keywords


class KeywordExtractor:
    STOP_WORDS: ClassVar[set[str]] = set(
        "all an and are as at be by can for from has have if in is it not of on one or that the "
        "then this to we which with you".split()
    )

    def __init__(self) -> None:
        self.tokenizer: Any = dt
        self.postokenizer: Any = posseg.dt
        self.stop_words: Collection[str] = set(self.STOP_WORDS)

    def set_stop_words(self, stop_words_path: Path) -> None:
        with files.open_source(stop_words_path) as source:
            added = (line.strip() for _, line in text_reader.read_lines(source))
            self.stop_words = {*self.stop_words, *added}

    def extract_tags(self, *arguments: Any, **options: Any) -> list[Any]:
        raise NotImplementedError("use TFIDF or TextRank")

    @staticmethod
    def _parse_tags(allowed: Iterable[str]) -> frozenset[str]:
        """Return the tags as a set. One string is one tag, since scripts write ("n") for ("n",)."""
        return frozenset([allowed] if isinstance(allowed, str) and allowed else allowed or ())

    def _tag_words(self, tokenizer: Any, text: str, tags: frozenset[str]) -> list[Pair]:
        """Return the words of `text` that have one of `tags`."""
        is_hmmtools = hasattr(tokenizer, "with_names")
        tagger: Any = posseg.POSTokenizer(tokenizer) if is_hmmtools else tokenizer
        return [x for x in tagger.cut(text) if x.flag in tags]

    def _count_words(self, tokenizer: Any, text: str, tags: frozenset[str]) -> dict[str, int]:
        """Return the counts of the candidate words, in the order of their first occurrences."""
        if tags:
            words = [x.word for x in self._tag_words(tokenizer, text, tags)]
        elif (segmenter := getattr(tokenizer, "with_names", None)) is not None:
            words = split_punctuation_runs(segmenter.cut(text))
        else:
            words = [getattr(x, "word", x) for x in tokenizer.cut(text)]
        return count_candidates(words, self.stop_words)

    def _compute_weights(self, tokenizer: Any, text: str, top_k: int, tags: frozenset[str]) -> Any:
        """Return the weights of `top_k` or more words, or of all the words, highest first."""
        if (segmenter := getattr(tokenizer, "with_names", None)) is None:
            unsupported.raise_unsupported(
                "way to use another tokenizer", "it ranks its own words; set an IDF path"
            )
        only = sorted(tags.intersection(segmenter.known_tags())) if tags else None
        weights: dict[str, float] = {}
        if only != []:
            request_count = min(top_k + len(self.stop_words), keywords.MAX_TERMS)
            weights = segmenter.keyword_weights(text, request_count, only=only, single_words=True)
            weights = filter_weights(weights, self.stop_words)
        if len(weights) < top_k:  # as jieba does, fill up with other words
            add_counted_words(weights, self._count_words(tokenizer, text, tags))
        return weights

    def _extract_keywords(
        self,
        tokenizer: Any,
        sentence: Text,
        top_k: int | None,
        with_weight: bool,
        tags: frozenset[str],
        with_flag: bool,
    ) -> list[Any]:
        text = strdecode(sentence)
        weights = self._compute_weights(
            tokenizer, text, top_k if top_k and top_k > 0 else len(text) + 1, tags
        )
        words = list(weights)[: top_k or None]
        keys: list[Any] = words
        if tags and with_flag:
            flags = {x.word: x.flag for x in reversed(self._tag_words(tokenizer, text, tags))}
            keys = [Pair(word, flags.get(word, min(tags))) for word in words]
        return list(zip(keys, map(weights.get, words), strict=True)) if with_weight else keys


class IDFLoader:
    def __init__(self, idf_path: Path | None = None) -> None:
        self.path, self.median_idf = "", 0.0
        self.idf_freq: dict[str, float] = {}
        if idf_path:
            self.set_new_path(idf_path)

    def set_new_path(self, new_idf_path: Path) -> None:
        table = {}
        with files.open_source(new_idf_path) as source:
            for line_number, line in text_reader.read_lines(source):
                try:
                    word, value = line.strip().rsplit(None, 1)
                    table[word] = float(value)
                    if not math.isfinite(table[word]):
                        raise ValueError
                except ValueError:
                    cause = "not a word and its IDF; put a space and a number after each word"
                    raise HmmError(f"{source.name}:{line_number}: {cause}") from None
        if not table:
            raise HmmError(f"{source.name}: no words; give a word and its IDF on each line")
        self.path, self.idf_freq = os.fspath(new_idf_path), table
        self.median_idf = sorted(table.values())[len(table) // 2]

    def get_idf(self) -> tuple[dict[str, float], float]:
        return self.idf_freq, self.median_idf


class TFIDF(KeywordExtractor):
    def __init__(self, idf_path: Path | None = None) -> None:
        super().__init__()
        self.idf_loader = IDFLoader(idf_path)
        self.idf_freq, self.median_idf = self.idf_loader.get_idf()

    def set_idf_path(self, idf_path: Path) -> None:
        self.idf_loader.set_new_path(idf_path)
        self.idf_freq, self.median_idf = self.idf_loader.get_idf()

    def _compute_weights(self, tokenizer: Any, text: str, top_k: int, tags: frozenset[str]) -> Any:
        if not self.idf_freq:
            return super()._compute_weights(tokenizer, text, top_k, tags)
        counts = self._count_words(tokenizer, text, tags)
        total, idf = sum(counts.values()), self.idf_freq.get
        weights = {word: n * idf(word, self.median_idf) / total for word, n in counts.items()}
        return dict(sorted(weights.items(), key=lambda item: -item[1]))

    def extract_tags(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Iterable[str] = (),
        withFlag: bool = False,
    ) -> list[Any]:
        tags = self._parse_tags(allowPOS)
        # A script that sets only one of the two tokenizers means it for both.
        uses_postokenizer = tags and self.postokenizer is not posseg.dt
        tokenizer = self.postokenizer if uses_postokenizer else self.tokenizer
        return self._extract_keywords(tokenizer, sentence, topK, withWeight, tags, withFlag)


unsupported.declare_unsupported(__name__, {"DEFAULT_IDF": unsupported.IDF_HINT})
