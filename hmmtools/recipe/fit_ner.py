"""Writes the built-in named-entity model.

Usage: fit_ner.py OPEN ENTITIES

ENTITIES has the teacher's entities, from apply_labels.py. They, the gold corpora and copies with
other names are segmented and tagged by the built-in models, and a CRF learns the labels of their
words; tagging/_ner_viterbi.py has its formula.
"""

import json
import random
import string
import sys
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import chain, product
from typing import Any

import numpy

from hmmtools import Segmenter
from hmmtools.model import pos_tables
from hmmtools.model._pos_lexicon import COST_UNITS_PER_NAT, PosLexicon, build_hash_table
from hmmtools.model.character_tables import get_tagger_folds, load_class_table
from hmmtools.model.ner_tables import NerTables
from hmmtools.recipe.augment_entities import EntityReplacer
from hmmtools.recipe.entity_corpora import (
    ENTITY_TYPES,
    AnnotatedText,
    Entity,
    encode_labels,
    extend_anonymized_names,
    read_gold_corpora,
    read_lines,
)
from hmmtools.segmentation._entity_merging import contains_sentence_end
from hmmtools.tagging._crf import Trainer
from hmmtools.tagging._entity_passes import BASE_TEMPERATURE
from hmmtools.tagging._ner_model import (
    CONTEXT_VECTOR_COUNT,
    compute_context_features,
    compute_word_features,
)
from hmmtools.training.record_pruning import RecordPruner

MAX_SIZE = 3_950_000  # bytes of records
# Tuned on the development sets that hmmtools-figures(7) names.
GOLD_REPEATS = {"gsdsimp": 24, "aishell": 6, "cmner": 8}
REPLACEMENT_RATE = 0.2  # the fraction of texts that are repeated with other entities
URL_COUNT = 3000
EPOCHS = 6
EMPTY_SENTENCE_RATE = 0.4  # the fraction of the sentences without an entity that are used
SPACELESS_RATE = 0.3  # the fraction of texts that lose their spaces, as much web text has

SCORE_UNITS_PER_NAT = BASE_TEMPERATURE * COST_UNITS_PER_NAT
LABEL_COUNT, ROW_SIZE = 13, 16  # a row of scores is padded
MAX_SENTENCE_LENGTH = 512  # words
UNUSABLE = 255  # the label of a word with an entity boundary inside it
NO_FEATURE = (1 << 32) - ROW_SIZE  # an offset outside the trainer's table
LETTERS = string.ascii_letters + string.digits
TAGS = pos_tables.load_built_in_pos_tables().tags
LEXICON = PosLexicon(get_tagger_folds(), load_class_table())

type Array = numpy.ndarray[Any, Any]


def generate_urls(texts: list[AnnotatedText], rng: random.Random) -> Iterator[AnnotatedText]:
    """Yield synthetic URLs, alone or after a sentence, so that they are not taken for names."""
    for text, entities in rng.sample(texts, URL_COUNT):
        host, path = ("".join(rng.choices(LETTERS, k=rng.randint(1, 8))) for _ in range(2))
        start = rng.choice(["http://", "https://", "www."]) + host.lower()
        url = f"{start}.{rng.choice(['cn', 'com', 'org'])}/{path}。"
        yield rng.choice([(url, []), (text.rstrip("。！？；") + url, entities)])


def remove_spaces(text: str, entities: list[Entity]) -> AnnotatedText:
    def shift_offset(offset: int) -> int:
        return offset - text.count(" ", 0, offset)

    shifted = [(shift_offset(start), shift_offset(end), type_) for start, end, type_ in entities]
    return text.replace(" ", ""), shifted


def collect_texts(open_directory: str, entities_path: str) -> list[AnnotatedText]:
    rng, corpora = random.Random(1), read_gold_corpora(open_directory)
    texts: list[AnnotatedText] = list(map(json.loads, read_lines(entities_path)))
    texts += chain.from_iterable(GOLD_REPEATS[name] * corpora[name] for name in corpora)
    texts = list(map(extend_anonymized_names, texts))
    replacer = EntityReplacer(open_directory, texts)
    replacer.add_latin_names(open_directory)
    replaced = [
        replacer.replace_entities(x) for x in texts if x[1] and rng.random() < REPLACEMENT_RATE
    ]
    texts += [*replaced, *generate_urls(texts, rng)]
    return [remove_spaces(*x) if rng.random() < SPACELESS_RATE else x for x in texts]


class Corpus:
    """The words of texts, as parallel arrays. A word that ends a sentence has id 0 and tag 0."""

    def __init__(self, texts: list[AnnotatedText]) -> None:
        self.word_ids_by_word = {"": 0}
        word_ids, tags, labels = array("i", [0, 0]), bytearray(2), bytearray(2)
        segmenter, tag_ids = Segmenter(), {tag: 1 + index for index, tag in enumerate(TAGS)}
        for text, entities in texts:
            words, starts, ends, word_tags = zip(
                *segmenter.spans(text + "。", pos=True), strict=True
            )
            word_ids.extend(
                [self.word_ids_by_word.setdefault(x, len(self.word_ids_by_word)) for x in words]
            )
            tags.extend(map(tag_ids.__getitem__, word_tags))
            aligned, unusable = [], []
            for start, end, entity_type in entities:
                first, last = bisect_right(ends, start), bisect_left(ends, end)
                if (starts[first], ends[last]) == (start, end):
                    aligned.append((first, last + 1, entity_type))
                elif end - start > 1:  # the 美 of 美军 is merely left out
                    unusable.append(len(labels) + first)
            labels.extend(encode_labels(aligned, len(words)))
            for index in unusable:
                labels[index] = UNUSABLE
        ends_sentence = numpy.array(
            [not x or contains_sentence_end(x) for x in self.word_ids_by_word]
        )
        is_inside = ~ends_sentence[word_ids]
        self.word_ids, self.tags = is_inside * word_ids, is_inside * numpy.array(tags)
        self.labels = numpy.array(labels)

    def find_sentences(self) -> list[tuple[int, int]]:
        """Return the start and end of the training sentences, whose entities consist of words."""
        separators = numpy.flatnonzero(self.word_ids == 0)
        starts, ends = separators[:-1] + 1, separators[1:]
        unusable_counts = (self.labels == UNUSABLE).cumsum()
        is_usable = unusable_counts[ends] == unusable_counts[starts - 1]
        is_usable &= (self.labels[starts - 1] == 0) & (self.labels[ends] == 0)
        entity_counts = (self.labels > 0).cumsum()
        is_sampled = numpy.random.default_rng(1).random(len(starts)) < EMPTY_SENTENCE_RATE
        is_usable &= is_sampled | (entity_counts[ends] > entity_counts[starts - 1])
        is_usable &= (starts < ends) & (ends - starts <= MAX_SENTENCE_LENGTH)
        return list(zip(starts[is_usable].tolist(), ends[is_usable].tolist(), strict=True))

    def compute_context_rows(self) -> Array:
        """Return the indexes of the context vectors of each word."""
        lengths = numpy.array([min(len(word), 7) for word in self.word_ids_by_word])[self.word_ids]
        packed = lengths << 40  # and below it, five tags of one byte each
        for position in range(5):
            packed |= numpy.roll(self.tags, 2 - position).astype(numpy.int64) << 8 * position
        contexts, indexes = numpy.unique(packed, return_inverse=True)
        rows = [
            compute_context_features(x.to_bytes(6, "little"), x >> 40) for x in contexts.tolist()
        ]
        return numpy.array(rows, numpy.uint16)[indexes]


class FeatureIndex:
    """Assigns rows of weights: first the context vectors, then three rows to each key.

    The three are for the word before the one that has the key, that word itself, and the next.
    """

    def __init__(self, corpus: Corpus) -> None:
        word_keys = [compute_word_features(LEXICON, x or "。") for x in corpus.word_ids_by_word]
        keys, key_ids = numpy.unique(numpy.array(word_keys, numpy.uint64), return_inverse=True)
        self.keys, self.key_ids = keys, key_ids.reshape(len(word_keys), -1)  # id 0 is no feature
        self.key_ids[0] = 0
        self.row_count = CONTEXT_VECTOR_COUNT + 3 * len(keys)

    def compute_offsets(self, position: int) -> Array:
        """Return the offsets of each word's rows for one of the three positions."""
        offsets = ROW_SIZE * (CONTEXT_VECTOR_COUNT + 3 * self.key_ids + position)
        return numpy.where(self.key_ids > 0, offsets, NO_FEATURE).astype(numpy.uint32)


def train_crf(corpus: Corpus, features: FeatureIndex) -> tuple[Array, Array]:
    """Return the scores by row and label, and the transition weights by type, in nats."""
    of_next, own, of_previous = map(features.compute_offsets, range(3))
    context_rows, word_ids = corpus.compute_context_rows(), corpus.word_ids
    labels = (corpus.labels + 3 * (corpus.labels > 0)).astype(numpy.uint16)  # see crf_types.pxd
    feature_count, table_size = (
        3 * own.shape[1] + context_rows.shape[1],
        ROW_SIZE * features.row_count,
    )
    trainer = Trainer(len(ENTITY_TYPES), feature_count, table_size, MAX_SENTENCE_LENGTH)
    sentences, rng = corpus.find_sentences(), random.Random(1)
    for epoch in range(EPOCHS):
        rng.shuffle(sentences)
        for index, (start, end) in enumerate(sentences):
            columns = (
                of_next[word_ids[start + 1 : end + 1]],
                own[word_ids[start:end]],
                of_previous[word_ids[start - 1 : end - 1]],
                numpy.uint32(ROW_SIZE) * context_rows[start:end],
            )
            progress = (epoch + index / len(sentences)) / EPOCHS
            trainer.train_sequence(
                numpy.concatenate(columns, 1), labels[start:end].tobytes(), progress
            )
    step, transitions, table = trainer.quantize_weights()
    groups = numpy.float32(step) * (numpy.asarray(table) - numpy.float32(128)).reshape(-1, 4, 4)
    scores = (groups[:, 1:] + groups[:, :1]).reshape(-1, LABEL_COUNT - 1)
    return numpy.pad(scores, [(0, 0), (1, 0)]), step * numpy.reshape(transitions, (4, 4))[1:]


def quantize_scores(nats: Array, width: int = LABEL_COUNT) -> Array:
    """Quantize score vectors to int8. Only differences within one matter, so each is centered."""
    middle = (nats.max(-1, keepdims=True) + nats.min(-1, keepdims=True)) / 2
    rows = numpy.zeros((*nats.shape[:-1], width), numpy.int8)
    rows[..., :LABEL_COUNT] = (SCORE_UNITS_PER_NAT * (nats - middle)).round().clip(-127, 127)
    return rows


def expand_transitions(weights: Array) -> bytes:
    """Return the scores by label and next label, given the three weights of each type."""
    after_entity, before_entity, two_positions = weights.T[:3]
    scores = numpy.zeros((LABEL_COUNT, ROW_SIZE))
    for first, second in product(range(len(ENTITY_TYPES)), repeat=2):
        ending, starting = [4 * first + 3, 4 * first + 4], [4 * second + 1, 4 * second + 4]
        scores[numpy.ix_(ending, starting)] += before_entity[first] + after_entity[second]
        scores[4 * first + 1, 4 * first + 3] = two_positions[first]
    return bytes((SCORE_UNITS_PER_NAT * scores).round().astype(numpy.int8).tobytes())


def build_records(corpus: Corpus, features: FeatureIndex, scores: Array) -> RecordPruner:
    """Return the records that affect the scores most, up to MAX_SIZE bytes.

    A word's record includes the scores of its orthographic features.
    """
    own_scores = scores[CONTEXT_VECTOR_COUNT:].reshape(-1, 3, LABEL_COUNT)
    word_key_ids, orthographic_ids = features.key_ids[:, 0], features.key_ids[:, 1:]
    record_scores = own_scores.copy()
    record_scores[word_key_ids] += sum(own_scores[key_ids] for key_ids in orthographic_ids.T)
    # An orthographic feature serves unknown words, so it counts for each word but the first.
    use_counts = numpy.bincount(orthographic_ids.ravel(), minlength=len(own_scores)) - 0.9
    use_counts = use_counts.clip(0) + numpy.bincount(
        word_key_ids[corpus.word_ids], minlength=len(own_scores)
    )
    importances = 1 + (10 * use_counts**0.5 * numpy.ptp(own_scores, axis=2).sum(1)).astype(int)
    records, vectors = RecordPruner(MAX_SIZE), quantize_scores(record_scores)
    for key_id in range(1, len(own_scores)):
        records.add_record(
            int(features.keys[key_id]), vectors[key_id].tobytes(), importances[key_id]
        )
    return records


def fit_tables(corpus: Corpus) -> NerTables:
    features = FeatureIndex(corpus)
    scores, transitions = train_crf(corpus, features)
    contexts = quantize_scores(scores[:CONTEXT_VECTOR_COUNT], ROW_SIZE).tobytes()
    records = build_records(corpus, features, scores)
    slots, packed_records = build_hash_table(records, records.count)
    return NerTables(TAGS, expand_transitions(transitions), contexts, slots, packed_records)


def main() -> None:
    sys.stdout.buffer.writelines(fit_tables(Corpus(collect_texts(*sys.argv[1:]))).encode())


if __name__ == "__main__":
    main()
