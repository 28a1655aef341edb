"""Trains the costs of a pruned trigram model further, as a conditional random field.

Usage: refine_model.py MODEL SEGMENTED... > REFINED

hmm-fit estimates each cost from counts, and prunes afterwards. One pass of AdaGrad over the
sentences themselves lets the remaining n-grams make up for the pruned ones. The n-grams, and so the
size, stay the same. decoder/__init__.py defines the states and transitions.

The compiled features and forward-backward work on quantized costs, one sequence at a time. Training
needs unquantized scores, so this module has its own; tests/unit/test_recipe.py compares the two.
"""

import sys
from pathlib import Path
from typing import Any

import numpy

from hmmtools.model._table_builder import TableBuilder, extract_records
from hmmtools.model.model_file import TEMPERATURE, Model, encode_model
from hmmtools.model.trigram_tables import TrigramTables
from hmmtools.training._classifier import compute_gradient_share

# Tuned on the development sets that hmmtools-figures(7) names.
NGRAM_LEARNING_RATE, DENSE_LEARNING_RATE = 0.5, 0.2
UPDATE_THRESHOLD = 0.9  # no update if the correct transition is at least this probable
SEQUENCE_LENGTH, BATCH_SIZE = 128, 256  # characters; sequences
BLOCK_LENGTH = 1 << 22  # characters whose features are looked up at once

# As in native/unicode.pxd and model/table_layout.pxd.
SENTENCE_BOUNDARY, DIGIT_TYPE, LETTER_TYPE, NO_SYMBOL = 1, 2, 3, 0xFFFF
COSTS_PER_NAT, REDUCTION_STEP = 8 * TEMPERATURE, 6
COST_OFFSETS = [2 * (transition & 7) + (transition >> 3) for transition in range(16)]
# By whether the feature is a bigram, transition and other transition.
GRADIENT_SHARES = numpy.fromfunction(
    numpy.vectorize(lambda is_bigram, a, b: compute_gradient_share(15 >> is_bigram, a, b) / 8),
    (2, 16, 16),
    dtype=int,
).astype(numpy.float32)

type Array = numpy.ndarray[Any, Any]


class Weights:
    """A model's scores in nats, by feature and transition.

    The features are the n-grams, one for a missing n-gram, the characters and the type patterns.
    """

    def __init__(self, tables: TrigramTables) -> None:
        self.tables = tables
        chunks = extract_records(
            tables.bucket_ranges, tables.displacements, tables.trigrams, tables.bigrams
        )
        records = numpy.frombuffer(b"".join(chunks), numpy.uint64).reshape(-1, 2)
        self.keys, values = records[records[:, 0].argsort()].T.copy()
        self.missing_id, self.is_bigram = len(records), self.keys >> 16 & 0xFFFF == NO_SYMBOL
        costs = values.view(numpy.uint8).reshape(-1, 8).astype(numpy.int16)
        reductions = REDUCTION_STEP * numpy.hstack([costs & 15, costs >> 4])
        ngram_scores = numpy.where(self.is_bigram[:, None], -numpy.tile(costs, 2), reductions)
        dense = numpy.frombuffer(tables.character_costs + tables.type_pattern_costs, numpy.int8)
        scores: list[Any] = [ngram_scores, [[0] * 16], -dense.reshape(-1, 16)[:, COST_OFFSETS]]
        self.scores = (numpy.vstack(scores) / COSTS_PER_NAT).astype(numpy.float32)

    def find_features(self, symbols: Array) -> Array:
        """Return the six features of each trigram of `symbols`."""
        left, middle, right = symbols[:-2], symbols[1:-1], symbols[2:]
        features, ngrams = numpy.empty((len(right), 6), numpy.int32), self.keys >> 16
        trigrams = (right << 32 | middle << 16 | left).astype(numpy.uint64)
        order = trigrams.argsort()  # sorted keys are found faster
        for column, keys in enumerate([trigrams[order] | NO_SYMBOL, trigrams[order]]):
            ids = ngrams.searchsorted(keys).clip(max=len(ngrams) - 1)
            features[order, column] = numpy.where(ngrams[ids] == keys, ids, self.missing_id)
        types = numpy.frombuffer(self.tables.character_types, numpy.uint8).astype(int)
        pattern = types[left] << 9 | types[middle] << 6 | types[right] << 3
        pattern |= (left == middle) << 2 | (middle == right) << 1 | (left == right)
        dense_ids = [3 * left, 3 * middle + 1, 3 * right + 2, 3 * len(types) + pattern]
        features[:, 2:] = self.missing_id + 1 + numpy.column_stack(dense_ids)
        # These are not trained, so that no cost depends on both sides of a sentence boundary.
        features[middle == SENTENCE_BOUNDARY, 2:] = self.missing_id
        return features

    def build_tables(self) -> TrigramTables:
        scores = COSTS_PER_NAT * self.scores
        costs = scores.max(1, keepdims=True) - scores + 0.5
        ngram_costs, dense_costs = costs[: self.missing_id], costs[self.missing_id + 1 :]
        max_costs = ngram_costs.max(1, keepdims=True).clip(max=15 * REDUCTION_STEP + 0.5)
        reductions = ((max_costs - ngram_costs) / REDUCTION_STEP + 0.5).clip(0).astype(numpy.uint8)
        bigram_values = ngram_costs[:, :8].clip(max=255).astype(numpy.uint8)
        values = numpy.where(
            self.is_bigram[:, None], bigram_values, reductions[:, :8] | reductions[:, 8:] << 4
        )
        records = numpy.column_stack([self.keys, values.view(numpy.uint64)]).tobytes()
        dense = (
            dense_costs[:, numpy.argsort(COST_OFFSETS)].clip(max=127).astype(numpy.uint8).tobytes()
        )
        tables, split = self.tables, len(self.tables.character_costs)
        builder = TableBuilder(lambda: [records], len(self.keys), len(tables.character_types))
        ranges, displacements, trigrams, bigrams = builder.build_tables()
        return tables._replace(
            character_costs=dense[:split],
            type_pattern_costs=dense[split:],
            bucket_ranges=ranges,
            displacements=displacements,
            trigrams=trigrams,
            bigrams=bigrams,
        )


def read_sequences(weights: Weights, text: str) -> tuple[Array, Array, Array]:
    """Return the features, the correct transitions, and whether a text rule fixes the newest bit.

    Each is indexed by sequence and character.
    """
    codes = numpy.frombuffer(f"\n\n{text}".encode("utf-32-le"), numpy.uint32)
    is_separator, is_kept = (codes == ord(" ")) | (codes == ord("\n")), codes != ord(" ")
    bits = (is_separator | numpy.roll(is_separator, -1))[is_kept].view(numpy.uint8)
    symbol_table = numpy.frombuffer(weights.tables.build_symbol_table(), numpy.uint16)[::2].copy()
    symbol_table[ord("\n")] = SENTENCE_BOUNDARY
    symbols = symbol_table[codes[is_kept]]
    types = numpy.frombuffer(weights.tables.character_types, numpy.uint8)[symbols]
    is_alphanumeric, is_break = (
        (types == DIGIT_TYPE) | (types == LETTER_TYPE),
        symbols == SENTENCE_BOUNDARY,
    )
    is_fixed = (
        is_alphanumeric & numpy.roll(is_alphanumeric, -1) | is_break | numpy.roll(is_break, -1)
    )
    transitions = numpy.sum([numpy.roll(bits, age) << age for age in range(4)], 0, numpy.uint8)
    blocks = (
        symbols[start : start + BLOCK_LENGTH + 2] for start in range(0, len(symbols), BLOCK_LENGTH)
    )
    features = numpy.concatenate([weights.find_features(block.astype(int)) for block in blocks])
    length = len(features) // SEQUENCE_LENGTH * SEQUENCE_LENGTH
    return (
        features[:length].reshape(-1, SEQUENCE_LENGTH, 6),
        transitions[2 : 2 + length].reshape(-1, SEQUENCE_LENGTH),
        is_fixed[2 : 2 + length].reshape(-1, SEQUENCE_LENGTH),
    )


def compute_marginals(scores: Array, expected: Array, is_fixed: Array) -> Array:
    """Run forward-backward between the correct first and last states of a batch of sequences.

    `scores` and the result are indexed by character, transition and sequence.
    """
    potentials = numpy.exp(scores - scores.max(1, keepdims=True), order="C")
    for bit in 0, 1:
        potentials[:, bit::2] *= (~is_fixed | (expected & 1 == bit))[:, None]
    by_source = potentials.reshape(SEQUENCE_LENGTH, 8, 2, -1)  # both are views
    by_target = potentials.reshape(SEQUENCE_LENGTH, 2, 8, -1)
    states = numpy.eye(8, dtype=numpy.float32)
    forward, backward = [states[:, expected[0] >> 1]], states[:, expected[-1] & 7]
    for index in range(SEQUENCE_LENGTH - 1):
        totals = (by_source[index] * forward[-1][:, None]).reshape(2, 8, -1).sum(0)
        forward.append(totals / totals.sum(0))
    for index in reversed(range(SEQUENCE_LENGTH)):
        by_target[index] *= backward
        totals = by_source[index].sum(1)
        backward = totals / totals.sum(0)
        by_source[index] *= forward[index][:, None]
    return numpy.asarray(potentials / potentials.sum(1, keepdims=True))


def train_weights(weights: Weights, sequences: tuple[Array, Array, Array]) -> None:
    scores = weights.scores
    rates = numpy.full(len(scores), DENSE_LEARNING_RATE, numpy.float32)
    rates[: weights.missing_id], rates[weights.missing_id] = NGRAM_LEARNING_RATE, 0
    is_bigram = numpy.pad(weights.is_bigram, (0, len(scores) - weights.missing_id))
    squares = numpy.ones(len(scores), numpy.float32)
    order = numpy.random.default_rng(1).permutation(len(sequences[0]))
    for start in range(0, len(order), BATCH_SIZE):
        batch = order[start : start + BATCH_SIZE]
        features, expected, is_fixed = (array[batch].swapaxes(0, 1).copy() for array in sequences)
        totals = sum(scores.take(features[..., column], 0) for column in range(6))
        marginals = compute_marginals(numpy.swapaxes(totals, 1, 2).copy(), expected, is_fixed)
        probabilities = numpy.take_along_axis(marginals, expected[:, None], 1)[:, 0]
        rows, columns = (probabilities < UPDATE_THRESHOLD).nonzero()
        gradients = (
            numpy.eye(16, dtype=numpy.float32)[expected[rows, columns]]
            - marginals[rows, :, columns]
        )
        # Sum the gradients by feature.
        active = features[rows, columns].ravel()
        ranking = active.argsort(stable=True)
        ids, firsts = numpy.unique(active[ranking], return_index=True)
        squares[ids] += numpy.add.reduceat((gradients**2).sum(1)[ranking // 6], firsts)
        sums = numpy.add.reduceat(gradients[ranking // 6], firsts)
        updates = numpy.where(
            is_bigram[ids, None], sums @ GRADIENT_SHARES[1], sums @ GRADIENT_SHARES[0]
        )
        scores[ids] += (
            updates * ((1 - start / len(order)) * rates[ids] / squares[ids] ** 0.5)[:, None]
        )


def main() -> None:
    model = Model.load(sys.argv[1])
    assert model.tables
    weights = Weights(model.tables)
    text = "".join(Path(path).read_text("utf-8") for path in sys.argv[2:])
    train_weights(weights, read_sequences(weights, text))
    chunks = encode_model(model.get_packed_hmm(), model.training, weights.build_tables())
    sys.stdout.buffer.writelines(chunks)


if __name__ == "__main__":
    main()
