"""Examples that depend on the output of the built-in segmentation model."""

import pickle
import zlib

import pytest
from forked import invoke_text
from helpers import DATA_DIRECTORY, run_text

from hmmtools import Segmenter


def test_builtin_model_segments_simplified_and_traditional():
    assert run_text("hmm-cut", "他们在图书馆学习数学。\n他們在圖書館學習數學。\n") == (
        "他们 在 图书馆 学习 数学 。\n他們 在 圖書館 學習 數學 。\n"
    )


def test_builtin_model_is_at_most_16_mb():
    assert int(run_text("hmm-model info builtin").split()[-1]) <= 16_000_000


@pytest.mark.parametrize("word", ["拼多多", "内卷", "元宇宙", "碳中和", "大模型"])
def test_recent_word_is_whole(word):
    assert word in Segmenter().cut(f"大家都在讨论{word}这个话题。")


def test_period_after_an_english_word_is_a_token():
    assert Segmenter().cut("Hello world. It is fine.") == "Hello world . It is fine .".split()


def test_costs_do_not_depend_on_the_previous_line():
    segmenter, line = Segmenter(), "馆的馆"
    expected = [(word, probability) for word, _, _, probability in segmenter.confidence(line)]
    for previous_line in "a", "1", "馆", "。":
        actual = segmenter.confidence(f"{previous_line}\n{line}")[1:]
        assert [(word, probability) for word, _, _, probability in actual] == expected


def test_large_dictionary_of_version_0_5_joins_its_entry():
    packed = zlib.decompress((DATA_DIRECTORY / "release-0.5.pickle.zlib").read_bytes())
    assert pickle.loads(packed).cut("一退") == ["一退"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("会议纪要-2025年", "2025"),
        ("纯牛奶-12盒", "12"),
        ("纯牛奶－5盒", "5"),
        ("纪要-2025-03-01", "2025-03-01"),
        ("降到-12.5度", "12.5"),
    ],
)
def test_search_adds_number_without_its_dash(text, number):
    segmenter, start = Segmenter(), text.index(number)
    stop = start + len(number)
    assert text[start - 1 : stop] in segmenter.cut(text)
    tokens = segmenter.search(text)
    assert {(text[start - 1 : stop], start - 1, stop), (number, start, stop)} <= set(tokens)
    assert invoke_text("hmm-cut --search", text).split() == [token for token, _, _ in tokens]
