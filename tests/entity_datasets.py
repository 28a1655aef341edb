"""The corpora with entity types of their own, for the accuracy tests and the benchmark."""

import json
import random
from itertools import pairwise

# The training set and the test set of each. CLUENER's own test set has no public labels.
ENTITY_DATASETS = {
    "resumes": ("research/resume.train.jsonl", "research/resume.test.jsonl"),
    "CLUENER": ("research/cluener.train.jsonl", "research/cluener.dev.jsonl"),
}


def load_records(path):
    """Leave out the records with nested entities, of which CLUENER's training set has one."""
    records = map(json.loads, path.read_text("utf-8").split("\n")[:-1])
    return [x for x in records if all(a[1] <= b[0] for a, b in pairwise(sorted(x["entities"])))]


def sample_records(records, seed):
    return random.Random(seed).sample(records, 300)


def compute_entity_f1(records, predictions):
    """`predictions` has a list of entities for each record."""
    expected = {(i, *entity) for i, x in enumerate(records) for entity in x["entities"]}
    actual = {(i, *entity[:3]) for i, entities in enumerate(predictions) for entity in entities}
    return 2 * len(expected & actual) / (len(expected) + len(actual))


def compute_calibration_error(records, predictions):
    """Return the mean distance between probability and precision, over ten bins of probability."""
    differences = [0.0] * 10
    for record, entities in zip(records, predictions, strict=True):
        for *entity, probability in entities:
            is_correct = entity in record["entities"]
            differences[min(int(10 * probability), 9)] += probability - is_correct
    return sum(map(abs, differences)) / sum(map(len, predictions))
