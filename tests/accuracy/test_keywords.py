"""Quality of keywords and new words with the built-in models."""

import metrics
import pytest
from corpora import CITYU, GSD, MSR, NOVEL, PKU

from hmmtools import Segmenter


@pytest.mark.parametrize("gold_path", [PKU, MSR, CITYU, f"{GSD}.test.txt", NOVEL])
def test_second_pass_with_new_words_keeps_or_improves_f1(data_directory, gold_path):
    sentences, first_pass = metrics.read_sentences(data_directory / gold_path), Segmenter()
    second_pass = metrics.add_new_words(sentences, first_pass)
    f1_delta = metrics.compute_word_f1(sentences, second_pass.cut) - metrics.compute_word_f1(
        sentences, first_pass.cut
    )
    assert f1_delta > (0.01 if gold_path == NOVEL else -0.003)
    assert gold_path != NOVEL or metrics.compute_crossing_rate(sentences, second_pass.cut) < 1.2


def test_keyword_f1_and_error_rates(data_directory, peoples_daily):
    segmenter, news = Segmenter(), metrics.read_tagged_sentences(peoples_daily / "pd.pos")
    assert (
        metrics.compute_keyword_f1(
            data_directory / "research/csl_keywords_dev.tsv", segmenter.keywords
        )
        > 0.226
    )
    non_content_rate, nested_rate = metrics.compute_keyword_error_rates(
        metrics.get_test_split(news)[:400], segmenter.keywords
    )
    assert non_content_rate < 0.04 and nested_rate < 0.02


@pytest.mark.parametrize(
    "word",
    [
        "锚框",
        "词元",
        pytest.param("过拟合", marks=pytest.mark.xfail(reason="the model is sure of 过 拟合")),
    ],
)
def test_term_of_a_textbook_is_a_new_word(data_directory, word):
    text = (data_directory / "open/raw/d2l_hans.txt").read_text("utf-8")
    assert word in dict(Segmenter().terms(text, 100, new=True))


def test_terms_and_keywords_are_folded_by_word():
    segmenter = Segmenter(fold=True)
    assert set(segmenter.keywords("乾隆，餅乾，設計畫面", single_words=True)) >= {"乾隆", "饼干"}
    terms = segmenter.terms(["設計畫面", "計畫", "计划"] * 20)
    assert ("计划", 40) in terms and ("设计画面", 20) in terms
