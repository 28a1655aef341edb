"""hmmtools.train."""

from pathlib import Path

import pytest
from helpers import (
    CORPUS,
    write_file,
)

from hmmtools import HmmError, train

TEXT = CORPUS.replace(" ", "")


@pytest.mark.parametrize(
    "source",
    ["corpus.txt", CORPUS.splitlines(True), [line.split() for line in CORPUS.splitlines()]],
    ids=["path", "lines", "words"],
)
def test_train_matches_the_pipeline(source):
    train(source, "m.bin")
    assert Path("m.bin").read_bytes() == Path("small.bin").read_bytes()
    train(source, "m.bin", order=1)
    assert Path("m.bin").read_bytes() == Path("first.bin").read_bytes()


def test_train_rejects_unsegmented_and_empty_corpora():
    with pytest.raises(HmmError, match=r"sentences:1: .*segmented"):
        train(TEXT.splitlines(), "m.bin")
    with pytest.raises(HmmError, match="sentences: no "):
        train([], "m.bin")
    assert not Path("m.bin").exists()


def test_train_never_treats_a_file_name_as_a_sentence():
    with pytest.raises(FileNotFoundError):
        train(["corpus.seg.txt"], "m.bin")
    with pytest.raises(ValueError, match=r"write Path\(name\)"):
        train(["part-1", "part-2"], "m.bin")
    train(Path().glob("corpus.t*"), "m.bin")
    assert Path("m.bin").read_bytes() == Path("small.bin").read_bytes()


def test_train_accepts_several_files():
    lines = CORPUS.splitlines(True)
    write_file("a.txt", "".join(lines[:9]))
    write_file("b.txt", "".join(lines[9:]))
    train(["a.txt", "b.txt"], "m.bin")
    assert Path("m.bin").read_bytes() == Path("small.bin").read_bytes()
    with pytest.raises(HmmError, match="also the output"):
        train("a.txt", "a.txt")
    with pytest.raises(FileNotFoundError):
        train(["c.txt", "d.txt"], "m.bin")


def test_delimiter_does_not_split_the_words_of_a_list():
    train([["1/2", "是"], "山/很/高"] * 3, "m.bin", delimiter="/")
    train([["1/2", "是"], ["山", "很", "高"]] * 3, "expected.bin")
    assert Path("m.bin").read_bytes() == Path("expected.bin").read_bytes()


@pytest.mark.parametrize(
    "options", [{"delimiter": ""}, {"delimiter": "\n"}, {"delimiter": "/", "format": "freq"}]
)
def test_train_rejects_the_delimiters_that_bmes_tag_rejects(options):
    with pytest.raises(ValueError, match=r"^delimiter "):
        train("corpus.txt", "m.bin", **options)
