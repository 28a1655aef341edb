"""The built-in model's tokens for BM25, and sentence boundaries, on real data."""

import pytest
from helpers import require_dependencies
from retrieval_metrics import compute_mrr, compute_sentence_scores

from hmmtools import Segmenter


@pytest.mark.parametrize(
    ("name", "baseline_mrr", "baseline_token_count"),  # from the benchmark's section "retrieval"
    [("questions", 0.940, 1_780_000), ("products", 0.597, 1_510_000)],
)
def test_bm25_tokens_beat_bigrams_with_fewer_tokens(
    data_directory, name, baseline_mrr, baseline_token_count
):
    require_dependencies(modules=["bm25s"])
    path = data_directory / f"research/retrieval_{name}.json"
    mrr, token_count = compute_mrr(path, Segmenter().cut_for_bm25)
    assert mrr > baseline_mrr and token_count < baseline_token_count


def test_sentences_of_gsdsimp_are_recovered(data_directory):
    path = data_directory / "open/gold/gsdsimp.test.txt"
    assert min(compute_sentence_scores(path, Segmenter().split_sentences)) >= 0.98


def test_a_long_word_yields_its_inner_word():
    tokens = Segmenter(words=["中华人民共和国"]).cut_for_bm25("中华人民共和国")
    assert "共和国" in tokens and "民共和" not in tokens
