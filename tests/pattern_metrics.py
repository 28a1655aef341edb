"""Scores of the pattern types and of masking, for the accuracy tests and the benchmark."""

import json
import re
from collections import Counter
from functools import cache

from helpers import DATA_DIRECTORY
from metrics import ENTITY_TAGS, read_entity_sentences

from hmmtools.ner.pattern_tables import PATTERN_TYPES


def read_pattern_sentences(data_directory):
    """Return (text, {(start, end, type)}) for each sentence of pattern_labels.tsv."""

    @cache
    def read_lines(name):
        return (data_directory / "open/raw" / name).read_bytes().split(b"\n")

    sentences = []
    for row in (DATA_DIRECTORY / "pattern_labels.tsv").read_text("utf-8").splitlines():
        name, line_number, start, end, *_ = row.split("\t")
        text = read_lines(name)[int(line_number) - 1].decode()[int(start) : int(end)]
        labels = re.findall(r"(\d+)-(\d+):(\w+)", row)
        sentences.append((text, {(int(low), int(high), x) for low, high, x in labels}))
    return sentences


def compute_pattern_scores(sentences, find_entities):
    """Return the count of labels, the precision, the recall and F1, by type and for `all`."""
    counts = Counter()
    for text, expected in sentences:
        actual = {entity[1:] for entity in find_entities(text) if entity[3] in PATTERN_TYPES}
        groups = {"expected": expected, "actual": actual, "correct": expected & actual}
        counts.update((name, key) for key, x in groups.items() for e in x for name in (e[2], "all"))
    return {
        name: (
            expected_count,
            counts[name, "correct"] / max(counts[name, "actual"], 1),
            counts[name, "correct"] / expected_count,
            2 * counts[name, "correct"] / (expected_count + counts[name, "actual"]),
        )
        for name in (*PATTERN_TYPES, "all")
        if (expected_count := counts[name, "expected"])
    }


def read_masking_sets(data_directory, split):
    """Return the news set and CMNER's, for `split` dev or test. Each has half of the news."""
    news = read_entity_sentences(data_directory / "research/names_news.bio")
    lines = (data_directory / f"open/names/cmner.{split}.jsonl").read_text("utf-8").split("\n")
    posts = [
        (x["text"], {(start, end, ENTITY_TAGS.get(y, y)) for start, end, y in x["entities"]})
        for x in map(json.loads, filter(None, lines))
    ]
    middle = len(news) // 2
    return {"news": news[:middle] if split == "dev" else news[middle:], "CMNER": posts}


def find_masked_offsets(text, output):
    """Return the offsets of the characters of `text` that are not in its masked `output`."""
    literals = re.split("(?:<n[rst]>)+", output)
    offsets, start = set(), len(literals[0])
    for index, literal in enumerate(literals[1:], 2):
        end = len(text) - len(literal) if index == len(literals) else text.index(literal, start + 1)
        offsets.update(range(start, end))
        start = end + len(literal)
    return offsets


def compute_masking_scores(sentences, mask_text):
    """Return the fraction of people masked whole, and that of other characters that are masked.

    `mask_text` masks the names in lines. Other characters are those outside any labelled entity.
    """
    texts = [re.sub("[\n<]", " ", text) for text, _ in sentences]
    outputs = mask_text("".join(text + "\n" for text in texts)).split("\n")[:-1]
    are_covered, outside_count, masked_count = [], 0, 0
    for text, output, (_, entities) in zip(texts, outputs, sentences, strict=True):
        masked = find_masked_offsets(text, output)
        outside = set(range(len(text))).difference(*(range(*entity[:2]) for entity in entities))
        are_covered += [masked.issuperset(range(*x[:2])) for x in entities if x[2] == "nr"]
        outside_count += len(outside)
        masked_count += len(outside & masked)
    return sum(are_covered) / len(are_covered), masked_count / outside_count
