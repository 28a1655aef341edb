"""Scores tokenizers for ranked retrieval, and sentence splitters."""

import json
import re
from itertools import accumulate, pairwise
from pathlib import Path


def read_retrieval_set(path):
    """Return the documents, and pairs of a query and the index of its relevant document."""
    retrieval_set = json.loads(Path(path).read_text("utf-8"))
    return retrieval_set["documents"], retrieval_set["queries"]


def split_into_bigrams(text):
    """Return the baseline's tokens: Chinese characters, their bigrams, and ASCII words."""
    tokens = []
    for run in re.findall("[a-z0-9]+|[\u3400-\u9fff]+", text.lower()):
        tokens += [run] if run.isascii() else [*run, *map("".join, pairwise(run))]
    return tokens


def compute_mrr(path, tokenize):
    """Return MRR@10 with bm25s on the held-out queries, and the documents' token count.

    The queries with even indices are the development half.
    """
    import bm25s

    documents, queries = read_retrieval_set(path)
    document_tokens = [tokenize(document) for document in documents]
    index = bm25s.BM25()
    index.index(document_tokens, show_progress=False)
    texts, relevant_indices = zip(*queries[1::2], strict=True)
    rankings, _ = index.retrieve([tokenize(text) for text in texts], k=10, show_progress=False)
    reciprocal_ranks = [
        1 / (ranking.index(relevant) + 1) if relevant in ranking else 0
        for ranking, relevant in zip(rankings.tolist(), relevant_indices, strict=True)
    ]
    return sum(reciprocal_ranks) / len(texts), sum(map(len, document_tokens))


def compute_sentence_scores(path, split_sentences):
    """Join the sentences of a segmented file; return the precision and recall of their ends."""
    sentences = [line.replace(" ", "") for line in Path(path).read_text("utf-8").splitlines()]
    gold_ends = set(accumulate(map(len, sentences)))
    ends = {end for _, _, end in split_sentences("".join(sentences))}
    return len(ends & gold_ends) / len(ends), len(ends & gold_ends) / len(gold_ends)
