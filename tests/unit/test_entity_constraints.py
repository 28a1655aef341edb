"""The spaces and brackets that a built-in entity may have, whatever the model's scores."""

import io
import json
import random
from array import array
from itertools import accumulate

import pytest
from helpers import generate_odd_lines, require_dependencies, write_file

from hmmtools import Segmenter
from hmmtools.model import ner_tables

NAME = "Sam Altman"
TEXT = f"{NAME}。{NAME}"
BEGIN, MIDDLE, END, ROW_SIZE = 1, 2, 3, 16  # the labels of a person; see tagging/ner_types.pxd


@pytest.fixture(autouse=True)
def use_greedy_model(monkeypatch):
    """Make each span of several words a person, and as long as the constraints allow."""
    tables = ner_tables.load_built_in_ner_tables()
    transitions = array("b", [-127] * len(tables.transitions))
    for label in BEGIN, MIDDLE:
        transitions[ROW_SIZE * label + MIDDLE] = transitions[ROW_SIZE * label + END] = 127
    contexts = bytes(len(tables.contexts))
    greedy_tables = tables._replace(transitions=transitions.tobytes(), contexts=contexts)
    for module in "model.ner_tables", "ner.recall":
        monkeypatch.setattr(f"hmmtools.{module}.load_built_in_ner_tables", lambda: greedy_tables)


@pytest.fixture
def segmenter():
    return Segmenter("small.bin", names=True)


def cut_file(segmenter, text, **options):
    write_file("in", text)
    segmenter.cut_file("in", output := io.BytesIO(), **options)
    return output.getvalue().decode()


@pytest.mark.parametrize("name", [NAME, "José Álvarez", "Hồ Chí Minh", "van der Waals"])
def test_entity_continues_across_one_space_between_latin_letters(segmenter, name):
    assert segmenter.names(f" {name} ") == [(name, 1, len(name) + 1, "nr")]


@pytest.mark.parametrize(
    "text",
    [
        *(f"Sam{space}Altman" for space in ["  ", "\t", "\n", "\r", " \t", "\u3000", "\xa0"]),
        *["山 水", "Sam 水", "山 Sam", "Sam 2", "2 Sam", "Иван Петров", "Sam ×"],
    ],
)
def test_other_whitespace_separates_entities(segmenter, text):
    assert segmenter.cut(text) == text.split()


@pytest.mark.parametrize("word", NAME.split())
@pytest.mark.parametrize("option", ["splits", "keep"])
def test_split_entry_and_kept_match_separate_entities(option, word):
    assert Segmenter("small.bin", names=True, **{option: [word]}).cut(NAME) == NAME.split()


def test_only_a_forbidden_entry_prevents_the_entity(segmenter):
    assert segmenter.with_words("Sam").with_splits("中 将").cut(NAME) == [NAME]
    assert segmenter.without_words(NAME).cut(NAME) == NAME.split()


def test_each_output_has_the_whole_entity(segmenter):
    assert segmenter.cut(f"{NAME} ", whitespace=True) == [NAME, " "]
    assert segmenter.spans(NAME, pos=True, confidence=True) == [
        (NAME, 0, 10, "nr", pytest.approx(1, abs=0.01))
    ]
    assert [token for token, _, _ in segmenter.search(NAME)] == [NAME, "Sam", "Altman"]
    assert sorted(segmenter.cut_for_bm25(NAME)) == sorted(Segmenter("small.bin").cut_for_bm25(NAME))
    assert segmenter.find_entities(NAME) == [(NAME, 0, 10, "nr")]
    assert segmenter.keywords(TEXT) == [NAME]
    assert segmenter.terms(TEXT) == segmenter.terms(TEXT, only="nr") == [(NAME, 2)]
    assert Segmenter("small.bin", names=True, fold=True).cut(NAME) == [NAME.lower()]
    assert cut_file(segmenter, TEXT, delimiter="|") == f"{NAME}|。|{NAME}\n"
    assert cut_file(segmenter, NAME, pos=True) == f"{NAME}/nr\n"
    assert cut_file(segmenter, NAME, format="tags") == f"{NAME}/BMMMMMMMME\n"
    assert json.loads(cut_file(segmenter, NAME, format="json")) == [
        {"word": NAME, "start": 0, "end": 10}
    ]


def test_columns_have_the_whole_entity(segmenter):
    require_dependencies(modules=["nanoarrow"])
    import nanoarrow

    column = nanoarrow.Array([TEXT], nanoarrow.string())
    assert segmenter.cut_column(column).to_pylist() == [[NAME, "。", NAME]]
    [entities] = segmenter.find_column_entities(column).to_pylist()
    assert [entity["text"] for entity in entities] == [NAME, NAME]


@pytest.mark.slow
def test_spacy_doc_has_the_whole_entity(segmenter):
    require_dependencies(modules=["spacy"])
    import spacy

    nlp = spacy.blank("zh", config={"nlp": {"tokenizer": {"@tokenizers": "hmmtools.Tokenizer.v1"}}})
    nlp.tokenizer.segmenter = segmenter
    doc = nlp(f"{NAME} 。")
    assert (doc.text, [entity.text for entity in doc.ents]) == (f"{NAME} 。", [NAME])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("山（水）河", ["山（水）河"]),
        ("山(水）河", ["山(水）河"]),
        ("山 水）河 水", []),
        ("（Sam Altman", [NAME]),
        ("Sam Altman）。（Sam Altman", [NAME, NAME]),
    ],
)
def test_entity_has_both_brackets_or_neither(segmenter, text, expected):
    names = [name for name, *_ in segmenter.names(text) if len(name) > 1]
    assert names == expected


def test_random_text_is_preserved_and_sentences_are_independent(segmenter):
    rng = random.Random(45)
    fragments = [*generate_odd_lines(45, 10, 3), NAME, " Li ", *"（）() 山水河"]
    lines = ["".join(rng.choices(fragments, k=rng.randrange(12))) for _ in range(2500)]
    text = "。".join(lines)
    assert "".join(segmenter.cut(text, whitespace=True)) == text
    names = [name for name, *_ in segmenter.names(text)]
    assert sum(NAME in name for name in names) > 300
    assert sum("（" in name for name in names) > 20
    assert all(sum(map(x.count, "(（")) == sum(map(x.count, ")）")) for x in names)
    offsets = accumulate((len(line) + 1 for line in lines), initial=0)
    assert segmenter.names("\n".join(lines)) == [
        (name, offset + start, offset + end, entity_type)
        for line, offset in zip(lines, offsets, strict=False)
        for name, start, end, entity_type in segmenter.names(line)
    ]
