"""hmm-model: import, export, dump, info and draw."""

import json
import math
import re
from pathlib import Path

import pytest
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    BOM,
    COIN,
    export_jieba_parameters,
    run_bytes,
    write_file,
)

SENTENCE = "小明硕士毕业于中国科学院计算所"


@pytest.fixture(scope="module")
def jieba_model(tmp_path_factory):
    path = tmp_path_factory.mktemp("jieba") / "jieba.bin"
    invoke_bytes(
        f"hmm-model import -o {path}", BOM + export_jieba_parameters().replace("\n", "\r\n")
    )
    return path


def test_imported_jieba_parameters_reproduce_reference_values(jieba_model):
    assert (
        invoke_text(f"hmm-cut -m {jieba_model}", SENTENCE)
        == "小明 硕士 毕业于 中国 科学院 计算 所\n"
    )
    rows = invoke_text(f"hmm-decode -m {jieba_model} --explain", SENTENCE).splitlines()
    assert rows[0].split() == ["weight", "B", "M", "E", "S"]
    assert rows[1].split() == ["小", "-6.05814*", "-inf", "-inf", "-7.71276"]
    assert rows[15].split()[-2:] == ["-102.492", "-101.632*"]


def test_unseen_character_does_not_affect_rest_of_line(jieba_model):
    assert invoke_text(f"hmm-cut -m {jieba_model}", "㐀，" + SENTENCE).endswith(
        "中国 科学院 计算 所\n"
    )


def test_dump_and_export_round_trip_through_import(jieba_model):
    assert (
        invoke_bytes(f"hmm-model dump {jieba_model} | hmm-model import") == jieba_model.read_bytes()
    )
    assert invoke_bytes(
        f"hmm-model export {jieba_model} | hmm-model import | hmm-model dump"
    ) == invoke_bytes(f"hmm-model dump {jieba_model}")
    assert invoke_bytes(
        "hmm-model dump small.bin | hmm-model import | hmm-model dump"
    ) == run_bytes("hmm-model dump < first.bin")


def test_export_lists_each_character_in_each_state():
    lines = [
        line for line in invoke_text("hmm-model export small.bin").splitlines() if line[0] != "#"
    ]
    assert len(lines) == 9 and lines[0].split()[1:3] == ["-3.14e+100"] * 2
    assert all(re.fullmatch(r"(.:-[\d.e-]+,?)+", line) and "山:" in line for line in lines[5:])


def test_info_reports_model_statistics():
    fields = dict(line.split("\t") for line in invoke_text("hmm-model info small.bin").splitlines())
    corpus = Path("corpus.txt").read_text("utf-8")
    assert (fields["version"], fields["order"], fields["states"]) == ("2", "2", "B M E S")
    assert int(fields["training_symbols"]) == len("".join(corpus.split()))
    assert int(fields["symbols"]) == len(set("".join(corpus.split())))
    assert int(fields["pair_rows"]) > 100 and int(fields["triple_rows"]) > 10
    assert int(fields["bytes"]) == Path("small.bin").stat().st_size


def test_export_requires_bmes_model():
    assert "use dump" in invoke_expecting_error(
        "hmm-model import | hmm-model export", json.dumps(COIN)
    )


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"start": {"fair": 0.9}}, "start sums to 0.9"),
        ({"start": {"fair": -0.1}}, '"log"'),
        ({"start": {"fair": "1"}}, "must be a probability"),
        ({"start": {"fair": 10**400}}, "must be a probability"),
        ({"start": {"fair": float("nan")}}, "must be a probability"),
        ({"start": {"fiar": 1}}, "'fiar', which is not listed"),
        ({"start": [1]}, "start must be a map"),
        ({"emission": {"fair": {"H": 1}}}, "emission of bent sums to 0"),
        ({"emission": {"fair": {"a b": 1}}}, "without blanks"),
        ({"emission": {"fair": {"\ud800": 1}}}, "without blanks"),
        ({"states": ["fair", "fair"]}, "twice"),
        ({"states": list(range(2000))}, "1024"),
        ({"emissions": {}}, "give a map with"),
        ({"log": True}, "0 or less"),
    ],
)
def test_invalid_parameters_are_rejected(overrides, message):
    assert message in invoke_expecting_error("hmm-model import", json.dumps(COIN | overrides))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"states": [1,]}', "in:2: not JSON"),
        ('{"a": 1, "a": 2}', "twice"),
        ("[" * 100000, "in: "),
        ("#\n1 2 3\n", "in:2: neither JSON nor"),
        ("", "has 9"),
    ],
    ids=range(5),
)
def test_malformed_text_is_rejected(text, message):
    write_file("in", text)
    assert message in invoke_expecting_error("hmm-model import in")


def test_jieba_with_exported_parameters_matches_hmm_cut(monkeypatch):
    finalseg = pytest.importorskip("jieba.finalseg")
    rows = [
        line for line in invoke_text("hmm-model export first.bin").splitlines() if line[0] != "#"
    ]
    start, *transitions = (
        dict(zip("BEMS", map(float, row.split()), strict=True)) for row in rows[:5]
    )
    emissions = [{entry[0]: float(entry[2:]) for entry in row.split(",")} for row in rows[5:]]
    monkeypatch.setattr(finalseg, "start_P", start)
    monkeypatch.setattr(finalseg, "trans_P", dict(zip("BEMS", transitions, strict=True)))
    monkeypatch.setattr(finalseg, "emit_P", dict(zip("BEMS", emissions, strict=True)))
    clauses = re.findall("[\u4e00-\u9fff]+", Path("corpus.txt").read_text("utf-8").replace(" ", ""))
    clauses.append("丄我们今天学习中文")
    expected = [" ".join(finalseg.cut(clause)) for clause in clauses]
    assert invoke_text("hmm-cut -m first.bin", "\n".join(clauses)).splitlines() == expected


def test_transitions_use_documented_smoothing():
    labeled_text = "a\tX\nb\tY\nb\tY\nb\tY\n"
    hmm = json.loads(
        invoke_text("hmm-count --any | hmm-fit --order 1 | hmm-model dump", labeled_text)
    )
    assert math.exp(hmm["transition"]["Y"]["X"]) == pytest.approx(0.01 / 2.02)


def test_graph_shows_eight_most_probable_symbols():
    labeled_text = "".join(f"w{n}\tX\n" * n for n in range(1, 13))
    graph = invoke_text("hmm-count --any | hmm-fit --order 1 | hmm-model draw", labeled_text)
    assert re.findall(r"w(\d+):", graph) == [str(n) for n in range(12, 4, -1)]
