"""Reads texts with their named entities, from the gold corpora and from LAC and spaCy."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

ENTITY_TYPES = "nr", "ns", "nt"
ENTITY_TYPE_BY_LABEL = {
    **dict.fromkeys(["PER", "PERSON"], "nr"),
    **dict.fromkeys(["LOC", "GPE", "FAC"], "ns"),
    "ORG": "nt",
}
# A digit after the placeholder belongs to the name, unless it starts a date or an amount.
ANONYMIZED_NAME = re.compile(
    r"\d{0,2}[某×xX]+(?:[甲乙丙丁]|\d{1,2}(?![\d年月日元万.]))?(?![A-Za-z])"
)

Entity = tuple[int, int, str]  # start, end and type
AnnotatedText = tuple[str, list[Entity]]


def read_lines(path: str | Path) -> Iterator[str]:
    with open(path, encoding="utf-8", newline="\n") as file:
        yield from (line.removesuffix("\n") for line in file)


def extract_entities(tokens: Iterable[tuple[str, str, str]]) -> list[Entity]:
    """Return the entities in `tokens`, each a word, its IOB label and its entity label."""
    entities: list[Entity] = []
    end = 0
    for word, iob, label in tokens:
        start, end = end, end + len(word)
        if label in ENTITY_TYPE_BY_LABEL:
            if iob == "I" and entities and entities[-1][1] == start:
                start = entities.pop()[0]
            entities.append((start, end, ENTITY_TYPE_BY_LABEL[label]))
    return entities


def encode_labels(entities: Iterable[Entity], length: int) -> list[int]:
    """Return a label for each position: 0, or 1 + 4 * its type's index + its BMES position."""
    labels = [0] * length
    for start, end, entity_type in entities:
        begin, middle, last, single = (4 * ENTITY_TYPES.index(entity_type) + k for k in range(1, 5))
        labels[start:end] = (
            [single] if end - start == 1 else [begin, *[middle] * (end - start - 2), last]
        )
    return labels


def restore_spaces(text: str, entities: list[Entity]) -> AnnotatedText:
    """Return `text` with `entities`, whose offsets did not count its spaces."""
    if " " not in text:
        return text, entities
    offsets = [offset for offset, character in enumerate(text) if character != " "]
    return text, [(offsets[start], offsets[end - 1] + 1, type_) for start, end, type_ in entities]


def extend_anonymized_names(annotated: AnnotatedText) -> AnnotatedText:
    """Extend the name 李 over 李某某 or 李x1, of which AISHELL-NER and the teacher have only 李."""
    text, entities = annotated
    extended = []
    for (start, end, entity_type), following in pairwise([*entities, (len(text), 0, "")]):
        if entity_type == "nr" and (match := ANONYMIZED_NAME.match(text, end, following[0])):
            end = match.end()
        extended.append((start, end, entity_type))
    return text, extended


def read_iob2_corpus(path: Path) -> Iterator[AnnotatedText]:
    """Read a file of Universal NER. Its tokens are joined, with a space between Latin words."""
    for block in path.read_text("utf-8").split("\n\n"):
        if rows := re.findall(r"(?m)^\d+\t([^\t]+)\t([BIO])-?(\w*)", block):
            text = re.sub("(?<![A-Za-z]) | (?![A-Za-z])", "", " ".join(row[0] for row in rows))
            tokens = ((word.replace(" ", ""), iob, label) for word, iob, label in rows)
            yield restore_spaces(text, extract_entities(tokens))


def read_jsonl_corpus(path: Path) -> Iterator[AnnotatedText]:
    for record in map(json.loads, read_lines(path)):
        entities = [
            (start, end, ENTITY_TYPE_BY_LABEL[label])
            for start, end, label in sorted(record["entities"])
            if label in ENTITY_TYPE_BY_LABEL
        ]
        yield re.sub(r"\s", " ", record["text"]), entities


def read_gold_corpora(open_directory: str) -> dict[str, list[AnnotatedText]]:
    """Return the training set of each annotation standard."""
    directory = Path(open_directory, "names")
    return {
        "gsdsimp": list(read_iob2_corpus(directory / "gsdsimp.train.iob2")),
        "aishell": list(read_jsonl_corpus(directory / "aishell_ner.jsonl")),
        "cmner": list(read_jsonl_corpus(directory / "cmner.train.jsonl")),
    }


def parse_lac_entities(line: str) -> list[Entity]:
    """Return the entities in a line from tag_by_lac.py."""
    tokens = (token.rpartition("/") for token in line.split())
    return extract_entities((word, "B", label) for word, _, label in tokens)


def parse_spacy_entities(words: list[str], line: str) -> list[Entity]:
    """Return the entities in the line that tag_by_spacy.py wrote for `words`."""
    annotations = (token.split(":") for token in line.split())
    return extract_entities(
        (word, iob, label) for word, (_, iob, label) in zip(words, annotations, strict=True)
    )
