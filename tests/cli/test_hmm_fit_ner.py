"""hmm-fit-ner: its inputs, its limits and its model file."""

import os
import random
from pathlib import Path

import msgpack
import pytest
from entity_corpora import (
    format_columns,
    format_json_lines,
    generate_entity_records,
    join_texts,
    parse_json_lines,
)
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    measure_peak_memory,
    pack_with_checksum,
    write_file,
)

from hmmtools import HmmError, Segmenter, train_ner
from hmmtools.model import ner_tables, pos_tables

RECORDS = generate_entity_records(2, 30)


def test_every_form_of_a_corpus_gives_the_same_bytes():
    write_file("first.bio", format_columns(RECORDS[:10]).encode("gb18030"))
    write_file("second.bmes", format_columns(RECORDS[10:], "BMES").encode("gb18030"))
    expected = invoke_bytes("hmm-fit-ner", format_json_lines(RECORDS))
    invoke_bytes("hmm-fit-ner --encoding gbk -T . -S 128M -o files.bin first.bio second.bmes")
    train_ner(["first.bio", *RECORDS[10:]], "python.bin", encoding="gbk")
    assert Path("files.bin").read_bytes() == Path("python.bin").read_bytes() == expected


def test_64_types_are_learned_and_65_are_refused():
    names = [f'类型 "{index}",/' for index in range(65)]
    records = [
        {"text": f"这是{chr(0x4E8C + 37 * index) * 2}的", "entities": [[2, 4, name]]}
        for index, name in enumerate(names)
    ]
    train_ner(records[:64] * 3, "m.bin")
    assert (
        parse_json_lines(invoke_text("hmm-ner -m m.bin", join_texts(records[:64]))) == records[:64]
    )
    with pytest.raises(HmmError, match=r"^source:65: .* 64 types"):
        train_ner(records, "other.bin")


def test_long_records_line_breaks_and_invisible_characters_keep_their_offsets():
    text, entities = "", []
    for index, record in enumerate(generate_entity_records(3, 250)):
        text += "\u200b" if index % 3 else " " if index > 20 else "\r\n  "
        entities += [
            [len(text) + start, len(text) + end, x] for start, end, x in record["entities"]
        ]
        text += record["text"].replace("。", "！")
    assert len(text.rpartition("\n")[2]) > 4000
    train_ner([{"text": text, "entities": entities}], "m.bin")
    actual = [(name.strip("\u200b"), tag) for name, _, _, tag in Segmenter("m.bin").names(text)]
    assert actual == [(text[start:end], entity_type) for start, end, entity_type in entities]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "standard input: the corpus has no entity"),
        ("甲 O\n", "standard input: the corpus has no entity"),
        ("甲 B-X\n\n乙 I-X\n", "standard input:3: I-X continues no entity"),
        ('{"text": "甲\\n乙", "entities": [[0, 3, "X"]]}', "standard input:1: the entity"),
        ('{"text": "' + "甲" * 1001 + '", "entities": [[0, 1001, "X"]]}', "limit is 1000"),
    ],
    ids=range(5),
)
def test_invalid_corpus_writes_no_model(text, message):
    assert message in invoke_expecting_error("hmm-fit-ner -o m.bin", text)
    assert not os.path.exists("m.bin")


def test_invalid_options_are_refused():
    write_file("in.bio", "甲 B-X\n")
    assert "-S must be at least 128M" in invoke_expecting_error(
        "hmm-fit-ner -S 64M in.bio", status=2
    )
    assert "also the output" in invoke_expecting_error("hmm-fit-ner -o in.bio in.bio")
    assert "missing: not a directory" in invoke_expecting_error("hmm-fit-ner -T missing in.bio")


def test_model_does_not_read_the_built_in_tables(monkeypatch):
    train_ner(RECORDS, "m.bin")
    monkeypatch.delattr(pos_tables, "load_built_in_pos_tables")
    monkeypatch.delattr(ner_tables, "load_built_in_ner_tables")
    text, entities = max((x["text"], x["entities"]) for x in RECORDS if x["entities"])
    assert [list(name[1:]) for name in Segmenter("m.bin").names(text)] == entities


def test_damaged_or_newer_model_is_refused():
    train_ner(RECORDS, "m.bin")
    sections = msgpack.unpackb(Path("m.bin").read_bytes())
    for changes, message in [
        ({"crf": sections["crf"] | {"version": 2}}, "version 2.*upgrade"),
        ({"crf": sections["crf"] | {"types": ["X"]}}, "transitions must"),
        ({"crf_weights": bytes(100)}, "crf_weights must"),
        ({"base_ner_contexts": b""}, "do not fit"),
    ]:
        write_file("changed.bin", pack_with_checksum(sections | changes))
        with pytest.raises(HmmError, match=message):
            Segmenter("changed.bin").names("文")
    assert "cannot be a base" in invoke_expecting_error("hmm-fit --base m.bin corpus.counts")
    assert "entity_types\t" in invoke_text("hmm-model info m.bin")


@pytest.mark.slow
def test_memory_stays_within_the_budget():
    """Each line has nearly the maximum size, and the corpus would fill a table of 30 MiB."""
    rng = random.Random(4)
    texts = ["".join(chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(150_000)) for _ in range(3)]
    entities = [[start, start + 2, "X"] for start in range(0, 150_000, 6)]
    write_file("in.jsonl", format_json_lines({"text": x, "entities": entities} for x in texts))
    assert measure_peak_memory("hmm-fit-ner -S 128M -o m.bin in.jsonl") <= 128
