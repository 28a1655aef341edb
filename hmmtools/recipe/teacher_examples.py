"""Writes the training examples of teacher.py, each as often as it is to be seen.

Usage: teacher_examples.py OPEN SIMPLIFIED WORDS LAC SPACY TAGS

SIMPLIFIED has the passages. The other files annotate a prefix of them, and WORDS the longest.
TAGS is the output of ensemble_pos.py.
"""

import json
import sys
from collections.abc import Iterable, Iterator
from itertools import chain

from hmmtools.recipe.augment_entities import EntityReplacer
from hmmtools.recipe.ensemble_pos import TAGS
from hmmtools.recipe.entity_corpora import (
    AnnotatedText,
    encode_labels,
    parse_lac_entities,
    parse_spacy_entities,
    read_gold_corpora,
    read_lines,
)

GOLD_EPOCHS, REPLACED_EPOCHS, TAGGED_EPOCHS = 4, 2, 3
MAX_TEXT_LENGTH = 510  # BERT's limit

Example = tuple[str, dict[str, str]]


def format_labels(labels: Iterable[int]) -> str:
    return "".join(chr(ord("A") + label) for label in labels)


def format_boundaries(words: list[str]) -> str:
    return "".join("A" * (len(word) - 1) + "B" for word in words)


def make_entity_example(standard: str, annotated: AnnotatedText) -> Example:
    text, entities = annotated
    labels = zip(encode_labels(entities, len(text)), text, strict=True)
    return text, {standard: format_labels(label for label, c in labels if c != " ")}


def generate_gold_examples(open_directory: str) -> Iterator[Example]:
    corpora = read_gold_corpora(open_directory)
    replacer = EntityReplacer(open_directory, chain(*corpora.values()))
    for standard, texts in corpora.items():
        replaced = [replacer.replace_entities(x) for x in REPLACED_EPOCHS * texts if x[1]]
        for annotated in GOLD_EPOCHS * texts + replaced:
            yield make_entity_example(standard, annotated)


def generate_passage_examples(text_path: str, words_path: str, *paths: str) -> Iterator[Example]:
    annotations = zip(*map(read_lines, paths), strict=True)
    for text, words in zip(read_lines(text_path), read_lines(words_path), strict=False):
        labels, epochs = {"boundaries": format_boundaries(words.split())}, 1
        lac, spacy, tagged = next(annotations, ("", "", ""))
        if tagged:
            tokens = (token.rpartition("/") for token in tagged.split())
            tags = [TAGS.index(tag) for word, _, tag in tokens for _ in word]
            spacy_entities = parse_spacy_entities(words.split(), spacy)
            labels["tags"], epochs = format_labels(tags), TAGGED_EPOCHS
            labels["lac"] = format_labels(encode_labels(parse_lac_entities(lac), len(tags)))
            labels["spacy"] = format_labels(encode_labels(spacy_entities, len(tags)))
        yield from epochs * [(text, labels)]


def main() -> None:
    examples = chain(generate_gold_examples(sys.argv[1]), generate_passage_examples(*sys.argv[2:]))
    for text, labels in examples:
        if len(text) <= MAX_TEXT_LENGTH:
            print(json.dumps([text, labels], ensure_ascii=False))


if __name__ == "__main__":
    main()
