"""The costs of a --plain model, against a reference implementation of Kneser-Ney smoothing."""

import math
import random
import statistics
from collections import Counter
from itertools import pairwise

from forked import invoke_bytes
from reference import enumerate_segmentations, get_boundaries, load_trigram_scorer


def label_characters(line, boundaries):
    """Return each character with its two boundary bits, between sentence boundaries."""
    return [("$", 1, 1), *zip(line, [1, *boundaries], [*boundaries, 1], strict=True), ("$", 1, 1)]


def make_interpolated_model(counts, slope, max_discount, backoff_model):
    """Return P(last item | context), interpolated with `backoff_model` by absolute discounting."""
    total, backoff_mass = Counter(), Counter()
    discounts = {ngram: min(0.8 + slope * (n - 1), max_discount) for ngram, n in counts.items()}
    for ngram, n in counts.items():
        total[ngram[:-1]] += n
        backoff_mass[ngram[:-1]] += discounts[ngram]

    def compute_probability(ngram):
        discounted_count, context = counts[ngram] - discounts.get(ngram, 0), ngram[:-1]
        backoff_probability = backoff_model(ngram)
        return (
            (discounted_count + backoff_mass[context] * backoff_probability) / total[context]
            if total[context]
            else backoff_probability
        )

    return compute_probability


def make_kneser_ney_scorer(sentences):
    """Return a function that computes the cost of a segmentation, in nats."""
    trigrams = Counter(
        t for sequence in sentences for t in zip(sequence, sequence[1:], sequence[2:], strict=False)
    )
    bigrams = Counter(trigram[1:] for trigram in trigrams) + Counter(
        (sequence[0], sequence[1]) for sequence in sentences
    )
    unigrams = Counter(last for _, last in bigrams)
    tags = Counter(unigram[1:] for unigram in unigrams.elements())
    transitions = Counter((a[1:], b[1:]) for a, b in bigrams)
    character_counts = Counter(unigram[0] for unigram in unigrams.elements())
    label_prior = Counter(
        dict.fromkeys(tags, 0.25 / len(character_counts))
    )  # mean label distribution
    for (character, *tag), n in unigrams.items():
        label_prior[tuple(tag)] += (
            (character != "$") * n / character_counts[character] / len(character_counts)
        )

    def compute_first_order_probability(a, b):
        transition = (transitions[a[1:], b[1:]] + 1) / (
            sum(transitions[a[1:], (a[2], g)] for g in (0, 1)) + 2
        )
        return (
            transition
            * (unigrams[b] + label_prior[b[1:]])
            / (tags[b[1:]] + (len(character_counts) + 8) / 4)
        )

    bigram_model = make_interpolated_model(
        bigrams, 0.2, 1.2, lambda bigram: compute_first_order_probability(*bigram)
    )
    trigram_model = make_interpolated_model(
        trigrams, 0.5, 1.7, lambda trigram: bigram_model(trigram[1:])
    )

    def compute_cost(line, boundaries):
        sequence = tuple(label_characters(line, boundaries))
        probabilities = [trigram_model(sequence[i : i + 3]) for i in range(len(sequence) - 2)]
        return -sum(map(math.log, [bigram_model(sequence[:2]), *probabilities]))

    return compute_cost


def test_plain_costs_match_reference_kneser_ney():
    rng = random.Random(21)
    words = ["".join(rng.choices("山水木火土金日月", k=n)) for n in [1, 2, 2, 3] * 5]
    corpus = [rng.choices(words, k=5) for _ in range(60)]
    invoke_bytes(
        "bmes-tag | hmm-count | hmm-fit --plain -o m.bin", "\n".join(map(" ".join, corpus))
    )
    actual_cost = load_trigram_scorer("m.bin")
    expected_cost = make_kneser_ney_scorer(
        [label_characters("".join(sequence), get_boundaries(sequence)) for sequence in corpus]
    )
    errors = []
    for _ in range(12):
        line = "".join(rng.choices(words, k=4))[:5]
        differences = [
            actual_cost(line, x) / 8 - expected_cost(line, x) for x in enumerate_segmentations(line)
        ]
        # Each cost vector has an arbitrary offset, so compare differences between segmentations.
        errors += [abs(b - a) for a, b in pairwise(differences)]
    assert statistics.mean(errors) < 0.3 and max(errors) < 1.2  # the quantization step is 0.75 nat
