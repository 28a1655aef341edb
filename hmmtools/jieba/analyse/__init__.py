"""jieba.analyse: keywords. As there, the functions tfidf and textrank hide their modules."""

from hmmtools.io.files import Path
from hmmtools.jieba import unsupported
from hmmtools.jieba.analyse.textrank import TextRank as TextRank
from hmmtools.jieba.analyse.tfidf import TFIDF as TFIDF

ChineseAnalyzer = unsupported.make_unsupported_function("ChineseAnalyzer", unsupported.WHOOSH_HINT)

default_tfidf, default_textrank = TFIDF(), TextRank()
extract_tags, set_idf_path = default_tfidf.extract_tags, default_tfidf.set_idf_path
globals().update(tfidf=extract_tags, textrank=default_textrank.textrank)


def set_stop_words(stop_words_path: Path) -> None:
    default_tfidf.set_stop_words(stop_words_path)
    default_textrank.set_stop_words(stop_words_path)


unsupported.declare_unsupported(__name__, {})
