"""The user's lists and patterns: -u, --split, --keep, --stopwords, --no-punct and --fold."""

import itertools
import json
import pickle
import random
import re

import metrics
import pytest
from forked import invoke_expecting_error, invoke_text
from helpers import (
    BOM,
    CORPUS,
    generate_odd_lines,
    generate_random_corpus,
    write_file,
)

from hmmtools import HmmError, Segmenter, train
from hmmtools.segmentation import serialization, state
from hmmtools.segmentation._trie import Lexicon
from hmmtools.segmenter import restore


def cut_with_command(text, options="", **files):
    """Write `files`, and return the words that hmm-cut outputs; the default model is small.bin."""
    for name, content in files.items():
        write_file(name, content)
    return invoke_text(f"hmm-cut -m small.bin -d '|' {options}", text).rstrip("\n").split("|")


def test_jieba_dictionary_format_is_accepted():
    entries = f"{BOM}星河湾 9\r\n\r\n月牙泉 9 ns\r\n竹笛\n云盘\t30\n水很\u30005\n清的 n"
    expected = ["星河湾", "月牙泉", "竹笛", "云盘", "水很", "清的"]
    assert cut_with_command("，".join(expected), "-u d", d=entries)[::2] == expected


def test_entry_that_joins_whole_words_always_applies():
    rng, segmenter = random.Random(38), Segmenter("frozen.bin")
    for line in CORPUS.replace(" ", "").split():
        expected = segmenter.cut(line)
        start = rng.randrange(len(expected) - 2)
        expected[start : start + 3] = [entry := "".join(expected[start : start + 3])]
        assert segmenter.with_words(entry).cut(line) == expected


def generate_absent_entries(text, count, rng):
    """Return entries that are absent from `text`, most with a prefix that occurs in it."""
    starts = (rng.randrange(len(text)) for _ in range(count))
    prefixes = (re.match("[一-鿿]*", text[i : i + rng.randint(0, 9)])[0] for i in starts)
    return [prefix + "".join(rng.choices("鼐鼗鼙鼯鼹齁齑龛", k=5)) for prefix in prefixes]


def compute_all_outputs(segmenter, text):
    return (
        segmenter.spans(text, pos=True, confidence=True),
        segmenter.search(text),
        segmenter.names(text),
        segmenter.keyword_weights(text, 20),
        segmenter.terms(text),
    )


@pytest.mark.slow
@pytest.mark.parametrize("absent_count", [1, 300, 19_999, 60_000])
def test_absent_entries_change_no_result(absent_count):
    rng = random.Random(absent_count)
    sentences = [*CORPUS.replace(" ", "").split(), "他不是学生", "8月经批准", "王志強在招商银行"]
    text = "，".join(rng.choices(sentences, k=rng.choice([30, 2500])))  # may exceed the buffer
    substrings = [text[i : i + rng.randint(2, 5)] for i in rng.sample(range(len(text)), 150)]
    suffixes = rng.choice([[""], ["", " 5", " 0", " 900 n", " 3 nr", " 7 brand"]])
    present = [x + rng.choice(suffixes) for x in ["不是", "月经", *substrings] if metrics.is_han(x)]
    absent = generate_absent_entries(text, absent_count, rng)
    lines = [x + rng.choice(["", " 5", " 0", " 8 nt", f" 8 t{rng.randrange(400)}"]) for x in absent]
    middle = rng.randrange(len(lines))
    for names in False, True:
        base = Segmenter(names=names)
        extended = base.with_dictionary([*lines[:middle], *present, *lines[middle:]])
        expected = compute_all_outputs(base.with_dictionary(present), text)
        assert compute_all_outputs(extended, text) == expected
        only_absent = base.with_dictionary(lines).with_splits(absent[:50])
        assert compute_all_outputs(only_absent, text) == compute_all_outputs(base, text)


@pytest.mark.parametrize("entry_count", [19_999, 20_000])
def test_joining_entry_applies_in_a_list_of_any_size(entry_count):
    absent = generate_absent_entries("他不是学生", entry_count - 1, random.Random(39))
    entries = "\n".join(["不是", *absent])
    assert cut_with_command("他不是学生", "-m frozen.bin -u d", d=entries) == ["他", "不是", "学生"]


@pytest.mark.parametrize(
    "text",
    [
        "618 大促 开始了",
        "坐2 号线 去",
        "2024 元宇宙 大会",
        "7 天无理由 退货",
        "2024 亿纬锂能 年报",
        "新华社北京1月 1日 电",
    ],
)
def test_entry_adjacent_to_a_digit_applies(text):
    before, entry, after = text.split()
    assert entry in Segmenter("frozen.bin", words=[entry, "日电"]).cut(before + entry + after)


def test_entries_stored_with_the_obsolete_large_list_flag_still_apply():
    segmenter = Segmenter("frozen.bin")
    options = segmenter._segmenter_state.options._replace(entries=("\x41不是\tneg\n".encode(),))
    restored = restore(
        serialization.serialize_segmenter(segmenter._segmenter_state.model.file, options)
    )
    assert restored.tag("他不是学生")[1] == ("不是", "neg")


def test_overlapped_entry_applies_if_the_overlapping_entry_is_rejected():
    text = "我们研究中文信息处理系统"
    entries = ["我们研究", "研究中文", "中文信息", "信息处理", "处理系统"]
    for size in range(2, 6):
        for chosen in itertools.combinations(entries, size):
            tokens = Segmenter("frozen.bin", words=chosen).cut(text)
            assert not set(chosen) & {a + b for a, b in itertools.pairwise(tokens)}


def test_entry_that_splits_a_word_has_low_confidence():
    train([*CORPUS.splitlines(), "这个 版本 很 好"], "m.bin")
    splitting = Segmenter("m.bin", words="学习中文版").confidence("我们学习中文版本")
    joining = Segmenter("m.bin", words="学习中文").confidence("我们学习中文")
    assert splitting[1][0] == "学习中文版" and splitting[1][3] < 0.5
    assert joining[1][0] == "学习中文" and joining[1][3] > 0.9


def test_split_list_overrides_the_model():
    assert cut_with_command("完美的选择", "-m frozen.bin --split s", s="美的\n") == [
        "完",
        "美的",
        "选择",
    ]
    assert cut_with_command("我们学习", "-m frozen.bin --split s", s="学\n") == ["我们", "学", "习"]
    assert cut_with_command("第36个", "--split s", s="3 6\n")[-3:-1] == ["3", "6"]


def test_stop_word_with_frequency_zero_is_dropped_not_forbidden():
    assert cut_with_command("我们学习", "--stopwords s", s="学习 0\n") == ["我们"]
    write_file("s", "学习 0\n")
    options = serialization.deserialize_segmenter(
        Segmenter("frozen.bin", stopwords="s")._to_msgpack()
    )[1]
    assert options.stop_words == ("\b学习\n".encode(),)


@pytest.mark.parametrize("seed", range(4))
def test_exactly_the_stop_words_are_dropped(seed):
    rng = random.Random(seed)
    text = generate_random_corpus(seed, 10**seed, 60).replace(" ", "") + "".join(
        generate_odd_lines(seed, 200)
    )
    text = re.sub("[\u200b-\u200d\ufe0f\U000e0100]", "", text)  # ignored in matching
    tokens = Segmenter("small.bin").cut(text)
    vocabulary = sorted({word for word in tokens if word.isalpha()})
    stop_words = {
        word[: rng.choice([1, 2, 9])] for word in rng.sample(vocabulary, len(vocabulary) // 2)
    }
    assert Segmenter("small.bin", stopwords=stop_words).cut(text) == [
        x for x in tokens if x not in stop_words
    ]


def test_stop_words_are_case_sensitive():
    assert cut_with_command("it IT", "--stopwords s", s="it\n") == ["IT"]


@pytest.mark.parametrize(
    "entry", ["[撒花]", "Ⅳ型", "C++", "Blue Lake公园", "ice cream", "café noir", "#好"]
)
def test_entry_may_contain_symbols_and_spaces(entry):
    write_file("d", entry)
    assert entry in Segmenter("small.bin", user_dicts="d").cut(f"我们{entry}今天")


def test_tab_terminates_the_word_of_an_entry():
    assert "Windows 10" in cut_with_command("用Windows 10写", "-u d", d="Windows 10\t5\tn\n")


def test_entry_does_not_split_a_protected_span():
    assert cut_with_command("点击start按钮", "-u d", d="art\n") == cut_with_command("点击start按钮")
    assert cut_with_command("第38层第4名", "-u d", d="第3名\n第3\n") == cut_with_command(
        "第38层第4名"
    )


def test_short_entry_matches_after_a_longer_prefix_fails():
    assert cut_with_command("绿茶与点心", "--split d", d="茶与\n茶与咖啡馆\n")[1] == "茶与"


def test_overlapping_splits_prefer_longest_then_leftmost():
    rng = random.Random(12)
    for _ in range(30):
        entries = {"".join(rng.choices("山水𠮷", k=rng.randint(1, 5))) for _ in range(12)}
        text = "".join(rng.choices("山水𠮷", k=400))
        covered, expected = set(), set()
        matches = [(i, e) for e in entries for i in range(len(text)) if text.startswith(e, i)]
        for i, entry in sorted(matches, key=lambda match: (-len(match[1]), match[0])):
            if covered.isdisjoint(span := range(i, i + len(entry))):
                covered.update(span)
                expected.add((entry, i, span.stop))
        assert expected <= set(Segmenter.load("small.bin", splits=entries).spans(text))


@pytest.mark.parametrize("model", ["frozen.bin", "first.bin"])
def test_frequency_zero_forbids_a_word(model):
    result = cut_with_command(
        "我们在图书馆学习", f"-m {model} -u a -u b", a="图书馆 5\n", b="图书馆 0\n学习 0 v\n"
    )
    assert "".join(result) == "我们在图书馆学习" and result[:2] == ["我们", "在"]
    assert not {"图书馆", "学习"} & set(result)


def test_forbidden_word_is_split_at_the_cheapest_boundary():
    assert cut_with_command("他是研究生", "-m frozen.bin -u d", d="研究生 0\n") == [
        "他",
        "是",
        "研究",
        "生",
    ]
    assert cut_with_command("说hello", "-u d", d="hello 0\n")[-1].endswith("hello")


def test_later_split_entry_overrides_earlier():
    assert cut_with_command("点心也超甜") == ["点心", "也", "超甜"]
    assert cut_with_command("点心也超甜", "--split s", s="超甜\n超 甜\n") == [
        "点心",
        "也",
        "超",
        "甜",
    ]
    entries = "点 心也超\n点心也\u3000超\n"
    assert cut_with_command("点心也超甜", "--split s", s=entries) == ["点心也", "超", "甜"]


def test_splits_match_throughout_a_long_line():
    assert (
        cut_with_command("山水很清的" * 20000, "--split s", s="山水 很清 的\n")
        == ["山水", "很清", "的"] * 20000
    )


def test_keep_pattern_matches_are_single_words():
    result = cut_with_command(
        "看《河水 很清》和#今天学习#", "--keep '《.*?》' --keep '#[^#]+#' --keep 'x*'"
    )
    assert result == ["看", "《河水 很清》", "和", "#今天学习#"]
    assert cut_with_command("河水很\t河水很", "--keep '^河水很$' --keep '很\\s河'") == [
        "河水很\t河水很"
    ]
    assert cut_with_command("河水很清" * 20000, "--keep 清河").count("清河") == 19999


def test_keep_rejects_an_oversized_line():
    assert ":2: " in invoke_expecting_error(
        "hmm-cut -m frozen.bin --keep x", "好\n" + "哈" * 1500000
    )


def test_punctuation_and_stop_words_are_dropped():
    text = "，我们的老师，……36.8度🎉的\n。\n"
    assert cut_with_command(text, "--no-punct --stopwords s", s=f"{BOM}的\r\n我\r\n") == (
        ["我们", "老师", "36.8", "度", "🎉"]
    )
    assert invoke_text("hmm-cut -m frozen.bin --no-punct", "。\n好\n") == "\n好\n"
    assert cut_with_command("吃ice cream", "-u d --stopwords d", d="ice cream\n") == ["吃"]


def test_invalid_list_error_names_file_and_line():
    write_file("long", "好\n" + "哈" * 256)
    write_file("gbk", "河水".encode("gbk"))
    assert "long:2:" in invoke_expecting_error("hmm-cut -m frozen.bin -u long")
    assert "gbk:1:" in invoke_expecting_error("hmm-cut -m frozen.bin --stopwords gbk")
    assert "missing: No such file" in invoke_expecting_error(
        "hmm-cut -m frozen.bin --split missing"
    )


def test_segmenters_sharing_a_lexicon_keep_their_own_entries():
    """In any call order, each gives the result of a Segmenter rebuilt from its options."""
    rng, text = random.Random(56), "山水云河湾山云水湾河" * 3
    segmenters = [Segmenter("small.bin", words="山水云", splits=["湾 山"])]
    for _ in range(600):
        parent = rng.choice(segmenters[-rng.choice([1, 1, 5, 1000]) :])
        offset = rng.randrange(10)
        word = text[offset : offset + rng.randint(2, 5)] * rng.choice([1] * 9 + [40])
        tag = rng.choice([None, "n", f"t{rng.randrange(20)}"])
        is_added = rng.random() < 0.7
        segmenters.append(parent.with_words(word, tag) if is_added else parent.without_words(word))
        for segmenter in segmenters[-1], rng.choice(segmenters):
            rebuilt = segmenter._with_options(segmenter._segmenter_state.options)
            assert segmenter.tag(text) == rebuilt.tag(text)


def test_adding_words_between_calls_rarely_rebuilds_the_lexicon(monkeypatch):
    build_calls = []
    monkeypatch.setattr(
        state, "Lexicon", lambda *arguments: build_calls.append(arguments) or Lexicon(*arguments)
    )
    segmenter = Segmenter("small.bin")
    for word in generate_random_corpus(57, 300).split():
        segmenter = segmenter.with_words(word + "山")
        assert segmenter.cut(word + "山") == [word + "山"]
    assert 1 < len(build_calls) < 5


def test_fold_applies_to_words_stop_words_and_keywords():
    text, expected = "圖書館有ＷｉＦｉ，Ⅳ", ["图书馆", "有", "wifi", ",", "ⅳ"]
    assert (
        cut_with_command(text, "-m frozen.bin --fold")
        == Segmenter("frozen.bin", fold=True).cut(text)
        == expected
    )
    assert Segmenter("frozen.bin", fold=True).spans(text)[2] == ("wifi", 4, 8)
    assert cut_with_command(text, "-m frozen.bin --fold --stopwords s", s="WIFI\n圖书馆") == [
        "有",
        ",",
        "ⅳ",
    ]
    assert invoke_text("hmm-cut -m frozen.bin --fold --field 2 --pos", "書A\t書\n") == "書A\t书/n\n"
    assert Segmenter("frozen.bin", fold=True).keywords("圖書館很大") == ["图书馆"]


def test_fold_changes_no_boundary():
    lines = [*generate_odd_lines(58, 2000), "圖書館Ａb𠮷" * 9000]
    plain, folding = (
        Segmenter("frozen.bin"),
        pickle.loads(pickle.dumps(Segmenter("frozen.bin", fold=True))),
    )
    arrays = invoke_text(
        "hmm-cut -m frozen.bin --fold --format json", "\n".join(lines) + "\n"
    ).split("\n")
    for line, array in zip(lines, arrays[:-1], strict=True):
        spans = folding.spans(line)
        assert [x[1:] for x in spans] == [x[1:] for x in plain.spans(line)]
        assert [tuple(x.values()) for x in json.loads(array)] == spans


@pytest.mark.parametrize("phrases", [["中 将 n"], ["河 水", "中 将 n"]])
def test_split_phrase_that_ends_in_a_tag_is_rejected_as_in_a_file(phrases):
    message = f"words:{len(phrases)}: n looks like a tag"
    with pytest.raises(HmmError, match=message):
        Segmenter("frozen.bin", splits=phrases)
    with pytest.raises(HmmError, match=message):
        Segmenter("frozen.bin").with_splits(phrases)
    assert Segmenter("frozen.bin", splits=["中 将 n\t"]).cut("中将n") == ["中", "将", "n"]
