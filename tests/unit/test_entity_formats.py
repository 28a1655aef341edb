"""The readers of entity corpora, and setting a member of a JSON record."""

import pytest
from entity_corpora import format_columns, format_json_lines, generate_entity_records

from hmmtools import HmmError
from hmmtools.formats.entity_corpus import read_entity_corpus
from hmmtools.io.text_reader import make_chunk_source

RECORDS = generate_entity_records(1, 40)


def read_records(text):
    records = read_entity_corpus(make_chunk_source("in", [text.encode()]), 1 << 20)
    return [{"text": x.text, "entities": list(map(list, x.entities))} for x in records]


@pytest.mark.parametrize("letters", ["BIIB", "BIES", "BMES", "BILU"])
def test_each_label_scheme_gives_the_same_records(letters):
    assert read_records(format_columns(RECORDS, letters)) == RECORDS


@pytest.mark.parametrize("text", [format_columns(RECORDS), format_json_lines(RECORDS)], ids=len)
def test_bom_line_ends_and_blank_lines_are_ignored(text):
    for variant in (
        "\ufeff" + text.replace("\n", "\r\n"),
        "\n \n" + text.rstrip("\n"),
        text.replace("\n", " \n").replace("\n \n", "\n\n\t\n"),
        text.replace("\n", "\r"),
    ):
        assert read_records(variant) == RECORDS


@pytest.mark.parametrize(
    "text",
    [
        "吃 O\n阿司 B-X\n匹林 I-X\n",
        "吃  O\n阿司匹林   S_X\n",
        "-DOCSTART- -X- O O\n\n吃 v B-VP O\n阿司匹林 n B-NP B-X\n",
        "# text = 吃阿司匹林\n1\t吃\tO\t-\n2\t阿司匹林\tB-X\t-\n",
        "吃0\tO\n阿0\tB-X\n司1\tI-X\n匹2\tI-X\n林3\tI-X\n",
        "吃\tO\n阿司匹林\tB-X\t0.9000\n",
        '{"id": 1, "text": "吃阿司匹林", "label": [[1, 5, "X"]], "Comments": []}',
        '{"data": "吃阿司匹林", "labels": [[1, 5, "X"], [1, 5, "X"]]}',
        '{"text": "吃阿司匹林", "entities": [{"label": "X", "start_offset": 1, "end_offset": 5}]}',
        '{"text": "吃阿司匹林", "spans": [{"label": "X", "start": 1, "end": 5}], "label": "a"}',
        '{"text": "吃阿司匹林", "entities": [[1, 5, "X", 0.9]]}',
    ],
)
def test_other_tools_layouts_are_read(text):
    assert read_records(text) == [{"text": "吃阿司匹林", "entities": [[1, 5, "X"]]}]


@pytest.mark.parametrize(
    ("text", "expected_text", "expected_entities"),
    [
        ("New B-X\nYork I-X\n市 O\n", "New York市", [[0, 8, "X"]]),
        ("P B-X\nC I-X\n  I-X\n机 I-X\n", "PC 机", [[0, 4, "X"]]),
        ("{ O\n# B-X\n\u3000 O\n1 O\n", "{#\u30001", [[1, 2, "X"]]),
        ("甲 B-X\n乙 B-X\n丙 B-Y-Z\n", "甲乙丙", [[0, 1, "X"], [1, 2, "X"], [2, 3, "Y-Z"]]),
        ('{"text": "𠮷 ab c", "entities": [[1, 5, 7]]}', "𠮷 ab c", [[2, 4, "7"]]),
    ],
)
def test_spaces_and_unusual_tokens(text, expected_text, expected_entities):
    assert read_records(text) == [{"text": expected_text, "entities": expected_entities}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("甲 O\n乙 I-X\n", "in:2: I-X continues no entity"),
        ("甲 B-X\n乙 I-Y\n", "in:2: I-Y continues no entity"),
        ("甲 B-X\n\n乙 I-X\n", "in:3: I-X continues no entity"),
        ("甲 S-X\n乙 E-X\n", "in:2: E-X continues no entity"),
        ("甲 B-X\n乙 M-X\n丙 O\n", "in:2: an entity ends with M-X"),
        ("甲 B-X\n乙 O\n\n丙 S-X\n", "in:1: an entity ends with B-X"),
        ("甲 O\n乙 X-B\n", "in:2: column 2 must hold O"),
        pytest.param("甲 O\n" * 50_001, "in:50001: a sentence has over", id="no blank line"),
        ("甲 O\n乙\n", "in:2: column 2 must hold O"),
        ("今天 天气 很 好\n", "in:1: expected a JSON object, or a token and a label"),
        ('[{"text": "甲", "entities": []}]', "in:1: a record must be an object"),
        ('{\n"text": "甲"}', "in:1: not valid JSON"),
        ('\n{"text": "甲"}', 'in:2: the key "entities"'),
        ('{"body": "甲", "entities": []}', 'in:1: the key "text"'),
        ('{"text": "甲乙", "entities": [[0, 3, "X"]]}', "in:1: .* out of range"),
        ('{"text": "甲乙", "entities": [[-1, 1, "X"]]}', "in:1: .* out of range"),
        ('{"text": "甲乙", "entities": [[1, 1, "X"]]}', "in:1: .* out of range"),
        ('{"text": "甲乙", "entities": [["0", 1, "X"]]}', "in:1: an entity must be"),
        ('{"text": "甲 乙", "entities": [[1, 2, "X"]]}', "in:1: .* only whitespace"),
        ('{"text": "甲乙", "entities": [[0, 1, "a\\nb"]]}', "in:1: an entity type must"),
        ('{"text": "甲乙丙", "entities": [[1, 3, "X"], [0, 2, "Y"]]}', "in:1: .* overlap"),
    ],
)
def test_invalid_input_names_the_line_and_the_cause(text, message):
    with pytest.raises(HmmError, match="^" + message):
        read_records(text)
