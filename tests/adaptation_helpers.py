"""Adapts a base model, and measures the effect on other text."""

import random

from metrics import make_word_f1_scorer

from hmmtools import Segmenter, train


def adapt_model(sentences, base, **options):
    """Write the adapted model to m.bin, and return its Segmenter."""
    train(sentences, "m.bin", base=base, **options)
    return Segmenter("m.bin")


def compute_max_f1_loss(sentences, sample_size, gold, base, seed_count=20):
    """Return the largest loss of F1 on `gold` from adapting to a random sample of `sentences`."""
    samples = (random.Random(seed).sample(sentences, sample_size) for seed in range(seed_count))
    compute_f1 = make_word_f1_scorer(gold)
    min_f1 = min(compute_f1(adapt_model(sample, base).cut) for sample in samples)
    return compute_f1(Segmenter(base).cut) - min_f1
