"""jieba.analyse.textrank. No graph is ranked: the keywords are those of hmm-terms(1)."""

from collections.abc import Iterable
from typing import Any

from hmmtools.jieba import posseg, unsupported
from hmmtools.jieba._compat import *  # noqa: F403
from hmmtools.jieba._compat import Text
from hmmtools.jieba._keyword_candidates import count_candidates
from hmmtools.jieba._pair import Pair
from hmmtools.jieba.analyse.tfidf import KeywordExtractor as KeywordExtractor

DEFAULT_TAGS = "ns", "n", "vn", "v"
UndirectWeightedGraph = unsupported.make_unsupported_function(
    "UndirectWeightedGraph", unsupported.GRAPH_HINT
)


class TextRank(KeywordExtractor):
    span = unsupported.UnsupportedAttribute(unsupported.GRAPH_HINT)

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer = posseg.dt
        self.pos_filt = frozenset(DEFAULT_TAGS)

    def pairfilter(self, wp: Pair) -> bool:
        return wp.flag in self.pos_filt and bool(count_candidates([str(wp.word)], self.stop_words))

    def textrank(
        self,
        sentence: Text,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Iterable[str] = DEFAULT_TAGS,
        withFlag: bool = False,
    ) -> list[Any]:
        self.pos_filt = tags = self._parse_tags(allowPOS)
        return self._extract_keywords(self.tokenizer, sentence, topK, withWeight, tags, withFlag)

    extract_tags = textrank
