"""The quality of the tokens for BM25, and the accuracy of sentence boundaries."""

import rjieba
from harness import print_row
from retrieval_metrics import compute_mrr, compute_sentence_scores, split_into_bigrams

from hmmtools import Segmenter

SETS = {name: f"research/retrieval_{name}.json" for name in ("questions", "products")}


def measure_retrieval():
    segmenter = Segmenter()
    print_row("MRR@10, millions of tokens", *SETS)
    for name, tokenize in (
        ("cut_for_bm25", segmenter.cut_for_bm25),
        ("characters and bigrams", split_into_bigrams),
        ("rjieba's search mode", lambda text: rjieba.cut_for_search(text.lower())),
    ):
        scores = (compute_mrr(path, tokenize) for path in SETS.values())
        print_row(name, *(f"{mrr:.3f} {count / 1e6:.2f}" for mrr, count in scores))


def measure_sentences():
    scores = compute_sentence_scores("open/gold/gsdsimp.test.txt", Segmenter().split_sentences)
    print_row("", "precision", "recall")
    print_row("sentence ends of GSDSimp", *(f"{score:.3f}" for score in scores))
