"""Adaptation reproduces each corrected sentence, or reports it."""

import random
import re
import warnings
from itertools import accumulate, pairwise
from pathlib import Path

import pytest
from adaptation_helpers import adapt_model
from forked import invoke_bytes, invoke_command, invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    run_bytes,
    run_command,
)

from hmmtools import Segmenter, train
from hmmtools.model.model_file import Model

ADAPT_COMMAND = "bmes-tag --format words | hmm-count | hmm-fit --base frozen.bin -o m.bin"


def adapt_and_list_failures(sentences):
    """Write m.bin, and return the phrases that its warnings report as not learned."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        adapt_model(sentences, "frozen.bin", format="words")
    messages = "\n".join(str(warning.message) for warning in caught)
    return re.findall("could not learn '(.*)', which", messages)


@pytest.mark.parametrize(
    "sentence",
    [
        "他 生于 1985年 6月 。",
        "比分 是 2 1 。",
        "用 iPhone 15 拍 的",
        "他 说 ：“ 好 。”",
        "𠮷 野家",
    ],
)
def test_correction_with_digits_letters_or_punctuation_is_reproduced(sentence):
    assert adapt_and_list_failures([sentence]) == []
    assert Segmenter("m.bin").cut(sentence.replace(" ", "")) == sentence.split()


def test_boundary_before_invisible_character_is_reported():
    result = invoke_command(ADAPT_COMMAND, "𠮷 野家 \U000e0100")
    assert result.returncode == 0 and "could not learn '𠮷 野家 " in result.stderr.decode()


def toggle_boundary(words, rng):
    text, boundaries = "".join(words), {0, *accumulate(map(len, words))}
    boundaries ^= {rng.randrange(1, len(text))}
    return [text[start:stop] for start, stop in pairwise(sorted(boundaries))]


@pytest.mark.parametrize(("seed", "sentence_count"), list(enumerate([1, 1, 3, 10, 40, 300])))
def test_each_correction_is_reproduced_or_reported(seed, sentence_count):
    rng, base_cut = random.Random(seed), Segmenter("frozen.bin").cut
    insertions = "1985年 2004 3.5% iPhone15 a-b 20元 “ ”， …… x@y.cn 3:2".split()
    sentences = []
    for line in rng.choices(CORPUS.splitlines(), k=sentence_count):
        words = line.split()
        words.insert(rng.randrange(len(words)), rng.choice(insertions))
        sentences.append(toggle_boundary(base_cut("".join(words)), rng))
    reported = adapt_and_list_failures(sentences)
    cut = Segmenter("m.bin").cut
    failed = [" ".join(words) for words in sentences if cut("".join(words)) != words]
    assert all(any(phrase in sentence for phrase in reported) for sentence in failed)
    assert all(any(phrase in sentence for sentence in failed) for phrase in reported)
    assert len(failed) <= sentence_count // 3


def test_rarer_of_two_contradictory_corrections_is_reported():
    sentences = ["他 在 星河 湾 喝 茶"] * 9 + ["他 在 星河湾 喝 茶"]
    message = "could not learn '他 在 星河湾 喝 茶', which is cut as '他 在 星河 湾 喝 茶'"
    result = run_command(ADAPT_COMMAND, "\n".join(sentences))
    assert result.returncode == 0 and result.stderr.decode().startswith(f"hmm-fit: {message}")
    with pytest.warns(UserWarning, match=message) as caught:
        train(sentences, "python.bin", base="frozen.bin")
    assert [warning.filename for warning in caught] == [__file__]
    assert Path("python.bin").read_bytes() == Path("m.bin").read_bytes()


def test_learned_split_requires_its_context_and_persists_until_contradicted():
    train(["比分 是 2 1 。"], "first-round.bin", base="frozen.bin")
    assert "21" in Segmenter("first-round.bin").cut("他今年21岁")
    assert adapt_model(["星河 湾 很 美"], "first-round.bin").cut("比分是21。")[-3:] == [
        "2",
        "1",
        "。",
    ]
    assert "21" in adapt_model(["比分 是 21 。"], "first-round.bin").cut("比分是21。")


@pytest.mark.slow
def test_line_longer_than_one_record_is_verified():
    sentence = " ".join([*CORPUS.split() * 30, "比分 是 2 1 。"])
    assert len(sentence.replace(" ", "")) > 8000
    invoke_bytes(ADAPT_COMMAND, sentence)
    assert "是 2 1 。" in invoke_text("hmm-cut -m m.bin", "比分是21。")


def test_words_are_learned_from_counts_without_line_records():
    run_bytes(
        ADAPT_COMMAND.replace("| hmm-fit", "| grep -v ^line | hmm-fit"), "来 一 杯 杨枝甘露 。"
    )
    assert "杨枝甘露" in Model.load("m.bin").lexicon.words


@pytest.mark.parametrize("record", ["BB\t河水", "S\t河水", "BM\t河水", "be\t河水", "$\t河"])
def test_malformed_line_record_is_rejected(record):
    message = invoke_expecting_error("hmm-fit --base frozen.bin", f"line\t{record}\t1\n")
    assert ":1: " in message and "counts" in message
