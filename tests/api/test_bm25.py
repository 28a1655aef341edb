"""cut_for_bm25, and the same tokens from hmm-cut, files and columns."""

import io
import json
import pickle

import nanoarrow
import pytest
from forked import invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    FROZEN_MODEL,
    generate_odd_lines,
    run_text,
    write_file,
)

from hmmtools import Segmenter

SEGMENTER = Segmenter(FROZEN_MODEL)
COMMAND = "hmm-cut -m frozen.bin --bm25"
LONG_LINES = ["".join(CORPUS.split()) * 60, "a1" * 20000]
LINES = [line.replace("\t", " ").replace("\r", " ") for line in generate_odd_lines(47, 1500)]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("兒童 運動鞋", "儿童 儿 童 运动鞋 运 运动 动 动鞋 鞋"),
        ("绿 茶 饮料", "绿 绿茶 茶 茶饮 饮料 饮 料"),
        ("茶 ， 水 +", "茶 水"),
        ("茶 是 什麼 的 水", "茶 茶是 是 什 么 的 水"),
        ("目的 地", "目的 目 的 的地 地"),
        ("Ｒ50X", "r50x r r50 50 50x x"),
        ("C++ 😀", "c++ c 😀"),
        ("隨著 顯著", "随着 随 着 显著 显 着"),
    ],
)
def test_tokens_of_given_words(words, expected):
    assert SEGMENTER.with_splits(words).cut_for_bm25(words.replace(" ", "")) == expected.split()


def test_stop_words_yield_no_tokens():
    segmenter = Segmenter(FROZEN_MODEL, splits=["茶 與其 水"], stopwords=["与其"])
    assert segmenter.cut_for_bm25("茶與其水") == ["茶", "水"]


def test_invisible_characters_change_no_token():
    assert SEGMENTER.cut_for_bm25("学\u200b习中\u200b文") == SEGMENTER.cut_for_bm25("学习中文")


def test_tokens_have_no_whitespace_or_nul():
    segmenter = Segmenter(FROZEN_MODEL, keep="a b")
    for line in "a b", *LINES:
        tokens = segmenter.cut_for_bm25(line)
        assert " ".join(tokens).replace("\0", " ").split() == tokens


def test_other_methods_and_pickles_are_unaffected():
    segmenter, text = Segmenter(FROZEN_MODEL), "圖書館，" * 5000
    tokens = segmenter.cut_for_bm25(text)
    assert "".join(segmenter.cut(text)) == text
    assert pickle.loads(pickle.dumps(segmenter.cut_for_bm25))(text) == tokens


def test_all_interfaces_give_the_same_tokens():
    lines = [*LINES, *LONG_LINES]
    expected = [" ".join(SEGMENTER.cut_for_bm25(line)) for line in lines]
    write_file("in", "\n".join(lines) + "\n")
    assert run_text(f"{COMMAND} in").split("\n")[:-1] == expected
    SEGMENTER.cut_file("in", output := io.BytesIO(), bm25=True)
    assert output.getvalue().decode().split("\n")[:-1] == expected
    table = "".join(f"A\u200b\t{line}\tB\n" for line in LINES)
    rows = run_text(f"{COMMAND} --field 2", table).split("\n")[:-1]
    assert rows == [f"A\u200b\t{tokens}\tB" for tokens in expected[: len(LINES)]]


def test_rows_with_line_breaks_give_the_same_tokens():
    texts = ["\n".join(generate_odd_lines(seed, 3)) for seed in range(500)]
    expected = [SEGMENTER.cut_for_bm25(text) for text in texts]
    column = nanoarrow.Array(texts, nanoarrow.string())
    assert SEGMENTER.cut_column(column, bm25=True).to_pylist() == expected
    records = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    output = invoke_text(f"{COMMAND} --field text", records).split("\n")[:-1]
    assert [json.loads(record)["text"].split() for record in output] == expected


@pytest.mark.parametrize("option", ["--search", "--pos", "--confidence", "--format json"])
def test_incompatible_option_is_rejected(option):
    assert "--bm25" in invoke_expecting_error(f"{COMMAND} {option}", status=2)


def test_incompatible_column_option_is_rejected():
    with pytest.raises(ValueError, match="remove pos=True"):
        SEGMENTER.cut_column(nanoarrow.Array(["好"], nanoarrow.string()), bm25=True, pos=True)
