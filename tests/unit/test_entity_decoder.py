"""The built-in entity decoder finds the best labels, although it skips most words."""

import random
from array import array
from itertools import chain

import pytest
from helpers import CORPUS

from hmmtools import Segmenter
from hmmtools.model import ner_tables, pos_tables
from hmmtools.model._pos_lexicon import build_hash_table
from hmmtools.segmentation.model import load_model
from hmmtools.tagging._ner_model import compute_context_features, compute_word_features

LABEL_COUNT, ROW_SIZE, OUTSIDE = 13, 16, 0  # see tagging/ner_types.pxd
ENTITY_TAGS = ["nr", "ns", "nt"]
VOCABULARY = sorted({word for word in CORPUS.split() if all("一" <= c <= "鿿" for c in word)})


def is_valid_transition(previous, label):
    is_open, is_continuing = previous % 4 in (1, 2), label % 4 in (2, 3)
    return is_open == is_continuing and (not is_open or previous // 4 == label // 4)


class RandomModel:
    """Random scores that favor OUTSIDE by `bias`. Half of the words have no record."""

    def __init__(self, rng, bias):
        def generate_scores(size, limit):
            return array("b", (rng.randint(-limit, limit) for _ in range(size)))

        tables = ner_tables.load_built_in_ner_tables()
        tagger = pos_tables.load_built_in_pos_tables()
        self.lexicon = load_model("small.bin").get_pos_lexicon(tagger)
        word_keys = (compute_word_features(self.lexicon, word) for word in VOCABULARY[::2])
        keys = filter(None, chain.from_iterable(word_keys))
        self.records = {key: generate_scores(3 * LABEL_COUNT, 8) for key in keys}
        self.transitions = generate_scores(len(tables.transitions), 6)
        self.contexts = generate_scores(len(tables.contexts), 4)
        self.contexts[::ROW_SIZE] = array("b", (x + bias for x in self.contexts[::ROW_SIZE]))
        records = ((key, record.tobytes()) for key, record in self.records.items())
        hash_table = build_hash_table(records, len(self.records))
        self.tables = ner_tables.NerTables(
            tables.tags, self.transitions.tobytes(), self.contexts.tobytes(), *hash_table
        )

    def score_labels(self, tagged_words):
        """Return the score of each label of each word."""
        tags = bytes([0, 0, *(self.tables.tags.index(tag) + 1 for _, tag in tagged_words), 0, 0])
        scores = [[0] * LABEL_COUNT for _ in range(len(tagged_words) + 2)]
        for index, (word, _) in enumerate(tagged_words):
            word_key, *feature_keys = compute_word_features(self.lexicon, word)
            keys = [word_key] if word_key in self.records else feature_keys
            for record in filter(None, map(self.records.get, keys)):
                for offset, score in enumerate(record):
                    scores[index + offset // LABEL_COUNT][offset % LABEL_COUNT] += score
            for feature in compute_context_features(tags[index : index + 5], len(word)):
                for label in range(LABEL_COUNT):
                    scores[index + 1][label] += self.contexts[ROW_SIZE * feature + label]
        return scores[1:-1]

    def find_best_score(self, scores, allowed_labels):
        """Return the best score of a path between two OUTSIDE labels, by Viterbi."""
        best = {OUTSIDE: 0}
        for row, labels in zip([*scores, [0]], [*allowed_labels, [OUTSIDE]], strict=True):
            best = {
                label: row[label] + max(candidates)
                for label in labels
                if (
                    candidates := [
                        score + self.transitions[ROW_SIZE * previous + label]
                        for previous, score in best.items()
                        if is_valid_transition(previous, label)
                    ]
                )
            }
        return best[OUTSIDE]


def label_words(spans, entities):
    labels = [OUTSIDE] * len(spans)
    for _, start, end, tag in entities:
        indices = [i for i, span in enumerate(spans) if start <= span[1] < end]
        positions = [0, *[1] * (len(indices) - 2), 2] if len(indices) > 1 else [3]
        for index, position in zip(indices, positions, strict=True):
            labels[index] = 1 + 4 * ENTITY_TAGS.index(tag) + position
    return labels


@pytest.mark.parametrize("bias", [1, 3, 5])
def test_labels_have_the_best_score(monkeypatch, bias):
    rng = random.Random(bias)
    model = RandomModel(rng, bias)
    monkeypatch.setattr(ner_tables, "load_built_in_ner_tables", lambda: model.tables)
    segmenter, all_labels = Segmenter("small.bin"), []
    for _ in range(60):
        text = "".join(rng.choices(VOCABULARY, k=rng.randint(1, 12)))
        scores = model.score_labels(segmenter.tag(text))
        labels = label_words(segmenter.spans(text), segmenter.names(text))
        expected = model.find_best_score(scores, [range(LABEL_COUNT)] * len(scores))
        assert model.find_best_score(scores, [[label] for label in labels]) == expected, text
        all_labels += labels
    assert 0 < all_labels.count(OUTSIDE) < len(all_labels)
