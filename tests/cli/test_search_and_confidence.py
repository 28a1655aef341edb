"""hmm-cut --search and --confidence."""

import json
from itertools import accumulate

import pytest
from forked import invoke_text
from helpers import CORPUS, generate_odd_lines, write_file

from hmmtools import Segmenter

TEXT = CORPUS.replace(" ", "")


@pytest.mark.parametrize("model", ["frozen.bin", "first.bin"])
def test_command_and_python_agree(model):
    lines = [*generate_odd_lines(28, 500), *TEXT.split(), TEXT.replace("\n", "") * 120]
    segmenter, text = Segmenter(model), "\n".join(lines) + "\n"
    for option in "confidence", "search":
        arrays = invoke_text(f"hmm-cut -m {model} --format json --{option}", text).split("\n")
        for line, array in zip(lines, arrays, strict=False):
            tokens = [tuple(word.values()) for word in json.loads(array)]
            assert tokens == getattr(segmenter, option)(line)
            assert all(word == line[start:end] for word, start, end, *_ in tokens)
            starts = [start for _, start, *_ in tokens]
            assert starts == sorted(starts) and len(set(tokens)) == len(tokens)
            assert set(segmenter.spans(line)) <= {token[:3] for token in tokens}


def test_line_confidence_is_first_column_and_derives_from_words():
    lines = ["我们学习", "", "王丄乙己丁戊在丅说", "abc"]
    rows = [
        row.split("\t")
        for row in invoke_text("hmm-cut -m frozen.bin --confidence", "\n".join(lines)).splitlines()
    ]
    assert [row[1] for row in rows] == invoke_text(
        "hmm-cut -m frozen.bin", "\n".join(lines)
    ).splitlines()
    for line, (confidence, _) in zip(lines, rows, strict=True):
        expected_error_count = sum(1 - p for *_, p in Segmenter("frozen.bin").confidence(line))
        assert float(confidence) == pytest.approx(1 / (1 + expected_error_count), abs=5e-4)
    assert min(rows)[1].startswith("王")
    table = invoke_text("hmm-cut -m frozen.bin --confidence --field 2", f"{lines[2]}\t{lines[0]}\n")
    assert table == f"{rows[0][0]}\t{lines[2]}\t{rows[0][1]}\n"


def test_search_adds_subwords():
    assert {"高速公路", "公路"} <= set(
        invoke_text("hmm-cut -m frozen.bin --search", "高速公路").split()
    )
    tokens = invoke_text("hmm-cut -m frozen.bin --search", "中华人民共和国").split()
    assert {"人民", "共和国"} <= set(tokens) and "民共" not in tokens
    assert not {"速公", "九九八"} & set(
        invoke_text("hmm-cut -m frozen.bin --search", "高速公路，一九九八年").split()
    )
    assert invoke_text("hmm-cut -m frozen.bin --search", "hello 36.8") == "hello 36.8\n"


def test_search_adds_parts_of_latin_words():
    tokens = invoke_text(
        "hmm-cut -m frozen.bin --search", "用GPT-4o和thinkpad480跑bge-large-zh，C++ don't"
    ).split()
    assert {"GPT-4o", "GPT", "4o", "thinkpad", "480", "bge", "large", "zh"} <= set(tokens)
    assert tokens[-2:] == ["C++", "don't"]


def test_search_respects_word_lists_and_fields():
    write_file("d", "丄丅丆丏丒\n丅丆\n委员 0\n")
    write_file("stop", "公路\n")
    command = "hmm-cut -m frozen.bin --search -u d --stopwords stop --no-punct --field 2"
    first, tokens = invoke_text(command, "高速公路\t丄丅丆丏丒，高速公路，委员会\n").split("\t")
    assert first == "高速公路" and {"丅丆", "高速", "委员会"} <= set(tokens.split())
    assert not {"公路", "，", "委员"} & set(tokens.split())


@pytest.mark.slow
def test_search_tokens_may_exceed_output_buffer():
    write_file("d", "".join("哈" * n + "\n" for n in range(2, 17)))
    tokens = json.loads(
        invoke_text("hmm-cut -m frozen.bin --search -u d --format json", "哈" * 32000)
    )
    ends = list(accumulate([16] * 2000))
    assert [t["end"] for t in tokens if len(t["word"]) == 16] == ends and len(tokens) >= 240000
