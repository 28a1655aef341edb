"""The parts of the recipe that need neither its data nor its teacher models."""

import random
import struct
from importlib import import_module
from pathlib import Path

import pytest
from helpers import CORPUS, DATA_DIRECTORY, require_dependencies, write_file

from hmmtools import Segmenter, train
from hmmtools.model._table_builder import extract_records
from hmmtools.model.model_file import Model, encode_model
from hmmtools.recipe import entity_corpora, split_passages
from hmmtools.training._kneser_ney import Smoother

CLASSIFIER_WEIGHT = 0.6  # a C variable in training/_kneser_ney.py


def import_with_numpy(name):
    require_dependencies(modules=["numpy"])
    return import_module(f"hmmtools.recipe.{name}")


def test_passages_are_short_and_lose_only_whitespace():
    rng = random.Random(1)
    text = "".join(rng.choices("字a。，” \n", [900, 50, 2, 2, 2, 2, 1], k=50_000))
    write_file("text", text)
    passages = list(split_passages.read_passages(Path("text")))
    assert max(map(len, passages)) == split_passages.MAX_PASSAGE_LENGTH
    assert "".join("".join(passages).split()) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [("李某某说", "李某某"), ("李x1因", "李x1"), ("李某2013年", "李某"), ("李3岁", "李")],
)
def test_surname_is_extended_over_its_placeholder(text, expected):
    _, [(start, end, _)] = entity_corpora.extend_anonymized_names((text, [(0, 1, "nr")]))
    assert text[start:end] == expected


def test_entity_with_the_best_vote_excludes_those_that_overlap_it():
    apply_labels, numpy = import_with_numpy("apply_labels"), import_module("numpy")
    lengths, types, votes = [2, 3, 2, 1], [0, 1, 2, 0], 5 * [[9, 12, 6, 2]]
    numpy.savez("labels", entity_gaps=[0, 1, 3, 2], entities=[lengths, types, *votes])
    assert apply_labels.choose_entities("labels.npz").tolist() == [[1, 4, 1], [4, 6, 2]]


def refine_frozen_model(text):
    refine_model = import_with_numpy("refine_model")
    model = Model.load(DATA_DIRECTORY / "frozen.bin")
    weights = refine_model.Weights(model.tables)
    if text:
        refine_model.train_weights(weights, refine_model.read_sequences(weights, text))
    chunks = encode_model(model.get_packed_hmm(), model.training, weights.build_tables())
    Path("refined.bin").write_bytes(b"".join(chunks))
    return Segmenter("refined.bin")


def test_refinement_without_text_keeps_the_probabilities():
    text, frozen = CORPUS.replace(" ", ""), Segmenter(DATA_DIRECTORY / "frozen.bin")
    assert refine_frozen_model("").confidence(text) == frozen.confidence(text)


def test_refinement_learns_another_segmentation():
    words = ["我", "们学", "习", "中文", "。"]
    assert Segmenter(DATA_DIRECTORY / "frozen.bin").cut("".join(words)) != words
    assert refine_frozen_model(100_000 * f"{' '.join(words)}\n").cut("".join(words)) == words


def test_numpy_marginals_match_the_compiled_decoder():
    """A word of up to three characters lies within one transition, so their marginals agree."""
    refine_model, numpy = import_with_numpy("refine_model"), import_module("numpy")
    weights = refine_model.Weights(Model.load(DATA_DIRECTORY / "frozen.bin").tables)
    rng, segmenter = random.Random(1), Segmenter(DATA_DIRECTORY / "frozen.bin")
    words = [word for word in CORPUS.split() if word.isalpha() and not word.isascii()]
    differences = []
    for _ in range(10):
        line = "".join(rng.choices([*words, "㐀", "哈哈哈"], k=100))[:100]
        sequences = refine_model.read_sequences(weights, line + "\n" * 30)
        features, expected, is_fixed = (array.swapaxes(0, 1) for array in sequences)
        scores = weights.scores[features].sum(2).swapaxes(1, 2)
        marginals = refine_model.compute_marginals(scores, expected, is_fixed)[..., 0]
        for word, _, end, probability in segmenter.confidence(line):
            if len(word) <= 3:
                bits = numpy.arange(16) & (2 << len(word)) - 1
                marginal = marginals[end - 1, bits == 1 << len(word) | 1].sum()
                differences.append(abs(marginal - probability))
    assert len(differences) > 400 and max(differences) < 1e-3


def test_numpy_quantization_matches_the_compiled_estimator():
    refine_model, numpy = import_with_numpy("refine_model"), import_module("numpy")
    tables = Model.load(DATA_DIRECTORY / "frozen.bin").tables
    weights, smoother = refine_model.Weights(tables), Smoother(tables.character_types, 1, True)
    # Multiples of 1/7 of a cost unit are never near a tie, at which float32 may round otherwise.
    scores = numpy.random.default_rng(1).integers(0, 7 * 200, (4096, 16)) / 7
    weights.scores[-4096:] = scores / refine_model.COSTS_PER_NAT
    features = numpy.pad(scores / (8 * CLASSIFIER_WEIGHT), [(0, 0), (0, 1)]).astype(numpy.float32)
    expected = smoother.build_type_pattern_costs(memoryview(features))
    assert weights.build_tables().type_pattern_costs == expected
    assert max(expected) == 127


def test_numpy_quantization_restores_every_compiled_ngram_record():
    def extract_sorted_records(tables):
        chunks = extract_records(
            tables.bucket_ranges, tables.displacements, tables.trigrams, tables.bigrams
        )
        records = []
        for key, values in struct.iter_unpack("<Q8s", b"".join(chunks)):
            is_bigram = key >> 16 & 0xFFFF == 0xFFFF  # only differences of its costs matter
            records.append((key, [value - is_bigram * min(values) for value in values]))
        return sorted(records)

    train("corpus.txt", "m.bin")
    tables = Model.load("m.bin").tables
    restored = import_with_numpy("refine_model").Weights(tables).build_tables()
    assert extract_sorted_records(restored) == extract_sorted_records(tables) != []
