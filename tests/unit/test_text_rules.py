"""The default text rules hold with every model."""

import pytest
from helpers import generate_odd_lines

from hmmtools import Segmenter, train


@pytest.fixture(
    scope="module",
    params=["builtin", "frozen.bin", "small.bin", "first.bin", "always_split", "never_split"],
)
def cut(request, model_directory, tmp_path_factory):
    path = request.param if request.param == "builtin" else model_directory / request.param
    if request.param in ("always_split", "never_split"):
        path = tmp_path_factory.mktemp("biased") / "m.bin"
        text = "这家a1.,b2:/@说🎉吧元度e\u0301"
        words = list(text) if request.param == "always_split" else [text, "a", "b"]
        train([words] * 50, path)
    return Segmenter.load(path).cut


@pytest.mark.parametrize(
    ("before", "span", "after"),
    [
        ("葛", "葛\U000e0100", "城"),
        ("这家", "café", "不错"),
        ("这家", "cafe\u0301s", "不错"),
        ("说", "Привет", "吧"),
        ("说", "한국어", "吧"),
        ("说", "नमस्ते", "吧"),
        ("说", "don't", "吧"),
        ("用", "snake_case2", "吧"),
        ("体温", "36.8", "度"),
        ("共", "1,234,567", "元"),
        ("体温", "３６．８", "度"),
        ("กิน", "น้ำ", "ชา"),
        ("降到", "-12", "度"),
        ("从5度到", "-12", "度"),
        ("于", "2024-03-18", "生效"),
        ("于", "2024/3/18", "生效"),
        ("车", "22:45", "发车"),
        ("", "二〇二四", "年三月五日"),
        ("于", "二○二四", "年"),
        ("于", "二〇一〇", "年十月"),
        ("于", "〇八", "年"),
        ("第", "三〇五", "号"),
        ("于", "二O一O", "年三月"),
        ("于", "二00八", "年五月"),
        ("于", "一九九０", "年"),
        ("熟悉", "C++", "和"),
        ("和", "C#", "吧"),
        ("的", "IL-6", "水平"),
        ("是", "H₂O", "吧"),
        ("吃", "ラーメン", "吧"),
        ("说", "file2.txt", "吧"),
        ("说", "v1.2.3", "吧"),
    ],
)
def test_no_boundary_inside_protected_span(cut, before, span, after):
    assert any(span in word for word in cut(before + span + after))


@pytest.mark.parametrize(
    ("before", "word", "after"),
    [
        ("开会", "🎉", "结束"),
        ("她是", "👩\u200d🔬", "吗"),
        ("🇨🇳", "🇯🇵", "🇰🇷"),
        ("👍", "👍🏽", "👍"),
        ("见", "https://example.org/a?b=1", "，或"),
        ("见(", "git+ssh://example.org/a_(b)", ")."),
        ("见", "www.example.org/x", ". 好"),
        ("写信到", "a.b@example.org", "。"),
        ("到", "_abc@example.com", "吧"),
        ("{", "http://a.com/b", "}"),
        ("见", "chrome-extension://x/y", "吧"),
        ("见", "Www.example.com/a", "吧"),
        ("4.5", "，", "2019年"),
        ("17:00", "，", "16:00"),
        ("2018", ",", "2019"),
        ("10", "-", "20个"),
        ("3月", "-", "5月"),
        ("1.", "apple2", ".banana3.orange"),
        ("1", "2\ufe0f\u20e3", "3月5日"),
        ("写信到:", "first-last+tag@mail.example.org", "."),
    ],
)
def test_protected_span_is_one_word(cut, before, word, after):
    assert word in cut(before + word + after)


@pytest.mark.parametrize(
    ("text", "word"), [("○一般规定", "一般"), ("万一零件坏了", "零件"), ("周一10点见", "周一")]
)
def test_digit_rule_does_not_join_ordinary_words(text, word):
    assert word in Segmenter("frozen.bin").cut(text)


@pytest.mark.parametrize("space", [" ", "\u3000", "\xa0", "\t"])
def test_whitespace_is_a_boundary(cut, space):
    assert cut(f"房间8{space}2.5米") == cut("房间8") + cut("2.5米")


@pytest.mark.parametrize("ignorable", ["\u200b", "\u200c", "\u200d", "\ufeff", "\xad\u2060"])
def test_ignorable_characters_do_not_change_boundaries(cut, ignorable):
    text = "我们今天 在图书馆学习abc。"
    for offset in range(len(text) + 1):
        words = cut(text[:offset] + ignorable + text[offset:])
        assert [word.replace(ignorable, "") for word in words] == cut(text)
        assert ignorable in "".join(words) or (offset, ignorable) == (0, "\ufeff")


def test_radicals_are_segmented_as_equivalent_ideographs(cut):
    words = cut("\u2ed3江大桥附近的居\u2ea0，\u2f00起")
    assert list(map(len, words)) == list(map(len, cut("长江大桥附近的居民，一起")))


@pytest.mark.parametrize("order", [1, 2])
def test_japanese_model_overrides_katakana_rule(order):
    train([["私", "の", "データ", "ベース", "の", "話"]] * 20, "m.bin", order=order)
    assert Segmenter("m.bin").cut("私のデータベース") == ["私", "の", "データ", "ベース"]


def test_unseen_character_does_not_affect_rest_of_line():
    for model in "frozen.bin", "small.bin", "first.bin":
        assert Segmenter.load(model).cut("丄我们今天学习中文")[-3:] == ["今天", "学习", "中文"]


@pytest.mark.parametrize("length", range(1, 20))
def test_alphanumeric_run_is_one_word_and_ends_before_keycap(cut, length):
    run = ("a1b" * 7)[:length]
    assert cut(f"{run} {run}3\u20e3") == [run, run, "3\u20e3"]


def test_no_boundary_inside_grapheme_cluster(cut):
    regex = pytest.importorskip("regex")
    for line in generate_odd_lines(11, 3000):
        for chunk in line.split():
            cluster_boundaries = {match.end() for match in regex.finditer(r"\X", chunk)}
            end = 0
            for word in cut(chunk):
                end += len(word)
                assert end in cluster_boundaries, ascii(chunk)


@pytest.mark.parametrize(
    "expected",
    [
        "还是 不错 的 ......",
        "好 。。。 吗 ..",
        "跌 到 一五八．五一 点",
        "长 三．五 米",
        "二 ． 一般 规定",
    ],
)
def test_dots_and_chinese_numerals(expected):
    lines = (" " * indent + expected.replace(" ", "") for indent in range(17))
    segmenter = Segmenter("frozen.bin")
    assert [" ".join(segmenter.cut(line)) for line in lines] == [expected] * 17
