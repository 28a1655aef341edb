"""Applies the labels that teacher.py wrote to the passages.

Usage:

    apply_labels.py words WAPIC LABELS... > WORDS
    apply_labels.py entities TEXT LABELS... > ENTITIES
    apply_labels.py tags WORDS LEXICONS LABELS... > TAGGED
    apply_labels.py nouns TERMS LABELS > TAGGED

LABELS are those of consecutive shards. WAPIC has the passages as wapic segmented them, and TEXT has
them unsegmented. A line of ENTITIES is a JSON array of a passage and its entities.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy

from hmmtools.model.character_tables import load_variants
from hmmtools.recipe.correct_labels import is_han, read_headwords
from hmmtools.recipe.ensemble_pos import TAGS, get_non_han_tag
from hmmtools.recipe.entity_corpora import ENTITY_TYPES, read_lines, restore_spaces

PROBABILITY_LEVELS = 15  # as in teacher.py
# Tuned on the development sets that hmmtools-figures(7) names. wapic follows its standard more
# closely than the teacher does, but has twice as many crossing words.
WAPIC_WEIGHT = 0.4
STANDARD_WEIGHTS = {"gsdsimp": 0.6, "aishell": 0.15, "cmner": 0.15, "lac": 0.05, "spacy": 0.05}
MIN_ENTITY_SCORE = 0.2
# If the period of Inc. stayed in its word, the model would join that of English sentences too.
FINAL_PERIOD = re.compile(r"\.(?<=[A-Za-z]\.)(?!\S)")

type Array = numpy.ndarray[Any, Any]


def load_array(name: str, paths: list[str]) -> Array:
    return numpy.concatenate([numpy.load(path)[name] for path in paths])


def choose_entities(path: str) -> Array:
    """Return the candidates with the best weighted votes that overlap no better one.

    Each is a row of a start, an end and a type's index, and they are in order.
    """
    archive = numpy.load(path)
    starts, (lengths, type_ids, *votes) = archive["entity_gaps"].cumsum(), archive["entities"]
    scores = numpy.dot(list(STANDARD_WEIGHTS.values()), votes) / PROBABILITY_LEVELS
    ranking = numpy.argsort(-scores, stable=True)[: (scores > MIN_ENTITY_SCORE).sum()]
    table = numpy.column_stack([starts, starts + lengths, type_ids]).astype(int)
    is_covered, chosen = bytearray(int(table.max())), []
    for index, (start, end, _) in zip(ranking.tolist(), table[ranking].tolist(), strict=True):
        if 1 not in is_covered[start:end]:
            is_covered[start:end] = b"\1" * (end - start)
            chosen.append(index)
    return numpy.asarray(table[sorted(chosen)])


def load_entities(paths: list[str]) -> Array:
    offsets = accumulate((len(numpy.load(path)["tags"]) for path in paths), initial=0)
    return numpy.concatenate(
        [
            choose_entities(path) + numpy.array([offset, offset, 0])
            for path, offset in zip(paths, offsets, strict=False)
        ]
    )


def generate_words(wapic_path: str, *label_paths: str) -> Iterator[str]:
    """Yield the passages, with a boundary wherever the two segmenters' weighted vote is for one."""
    codes = numpy.frombuffer(Path(wapic_path).read_text("utf-8").encode("utf-32-le"), numpy.uint32)
    is_character = (codes != ord(" ")) & (codes != ord("\n"))
    next_codes = numpy.roll(codes, -1)[is_character]
    teacher_votes = load_array("boundaries", list(label_paths)) / numpy.float32(PROBABILITY_LEVELS)
    votes = (1 - WAPIC_WEIGHT) * teacher_votes + WAPIC_WEIGHT * (next_codes == ord(" "))
    separators = numpy.where(
        next_codes == ord("\n"), next_codes, (votes > 0.5) * numpy.uint32(ord(" "))
    )
    pairs = numpy.column_stack([codes[is_character], separators])
    text = pairs[pairs > 0].tobytes().decode("utf-32-le").removesuffix("\n")
    yield FINAL_PERIOD.sub(" .", text)


def generate_entities(text_path: str, *label_paths: str) -> Iterator[str]:
    entities, end = load_entities(list(label_paths)), 0
    starts = entities[:, 0].copy()
    for text in read_lines(text_path):
        start, end = end, end + len(text) - text.count(" ")
        rows = entities[slice(*starts.searchsorted([start, end]))].tolist()
        spans = [(a - start, b - start, ENTITY_TYPES[type_id]) for a, b, type_id in rows]
        yield json.dumps(restore_spaces(text, spans), ensure_ascii=False)


def generate_tags(words_path: str, lexicons: str, *label_paths: str) -> Iterator[str]:
    """Yield word/TAG. A word that is an entity, or a part of a person's name, has its type."""
    idioms = {word for word in read_headwords(lexicons, "thuocl_idioms") if len(word) > 3}
    tag_ids, simplified = load_array("tags", list(label_paths)), load_variants()
    entity_tags = {}
    for start, end, type_id in load_entities(list(label_paths)).tolist():
        entity_tags[end] = end - start, TAGS.index(ENTITY_TYPES[type_id])
        if ENTITY_TYPES[type_id] == "nr":
            tag_ids[start:end] = TAGS.index("nr")
    tag_id_by_end = b"\0" + tag_ids.tobytes()

    @cache
    def format_token(word: str, tag_id: int) -> str:
        is_idiom = word.translate(simplified) in idioms and TAGS[tag_id] != "a"
        return f"{word}/{get_non_han_tag(word) or ('i' if is_idiom else TAGS[tag_id])}"

    end = 0
    for line in read_lines(words_path):
        tokens = []
        for word in line.split():
            end += len(word)
            length, entity_tag_id = entity_tags.get(end, (0, 0))
            tokens.append(
                format_token(word, entity_tag_id if length == len(word) else tag_id_by_end[end])
            )
        yield " ".join(tokens)
    for idiom in 2 * sorted(idioms):  # twice, or they would be pruned first
        yield f"{idiom}/i"


def generate_nouns(terms_path: str, label_path: str) -> Iterator[str]:
    """Yield the terms that the teacher takes for nouns, as examples for the unknown-word model."""
    tag_ids, end = load_array("tags", [label_path]).tobytes(), 0
    for term in read_lines(terms_path):
        start, end = end, end + len(term) - term.count(" ")
        tags = [TAGS[tag_id] for tag_id in tag_ids[start:end]]
        if is_han(term) and tags[-1] in ("n", "nz") and set(tags).isdisjoint(ENTITY_TYPES):
            yield f"{term}/n"


def main() -> None:
    command, *arguments = sys.argv[1:]
    generators: dict[str, Callable[..., Iterator[str]]] = {
        "words": generate_words,
        "entities": generate_entities,
        "tags": generate_tags,
        "nouns": generate_nouns,
    }
    sys.stdout.writelines(line + "\n" for line in generators[command](*arguments))


if __name__ == "__main__":
    main()
