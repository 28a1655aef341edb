"""Examples of terms, keywords and new words that depend on the built-in models."""

import pytest
from forked import invoke_text
from helpers import generate_synthetic_language, write_file
from term_samples import TEMPLATES, extract_terms

from hmmtools import Segmenter


def test_terms_are_ranked_with_counts():
    actual = extract_terms()
    assert actual[0] == ("神经网络", "10") and ("锚框", "5") in actual
    assert not {"我们", "神经", "已经"} & {term for term, _ in actual}
    assert extract_terms("-n 2") == actual[:2]


def test_new_words_include_oversegmented_words():
    actual = dict(extract_terms("--new")).keys()
    assert {"锚框", "鲲饺"} <= actual and not {"神经网络", "实验", "做实验"} & actual
    text = "".join(template.format("小红书") for template in TEMPLATES)
    assert extract_terms("--new", text) == [("小红书", "5")]
    write_file("excluded", "小红书 0\n")  # forces a split with any model
    assert "小红书" not in Segmenter(user_dicts="excluded").cut(text)
    assert extract_terms("--new -u excluded", text) == [("小红书", "5")]


def test_traditional_form_of_known_word_is_not_new():
    assert (
        invoke_text("hmm-terms --new", "".join(template.format("圖書館") for template in TEMPLATES))
        == ""
    )


@pytest.mark.parametrize(
    ("text", "expected", "allowed"),
    [
        (
            "会议讨论农村生活污水治理，农村生活污水治理需要资金、技术和人才。",
            "农村生活污水治理",
            "会议 资金 技术 人才",
        ),
        ("我们觉得这个其实还是可以的，但是因为电池续航不行，所以大家都没有买", "电池", "续航 不行"),
        ("屏幕有坏点，散热差，续航太短", "屏幕 散热 续航", "坏点"),
        pytest.param(
            "屏幕有坏点，散热差，续航太短",
            "屏幕 坏点 散热 续航",
            "",
            marks=pytest.mark.xfail(reason="the tagger takes 点 for a classifier"),
        ),
        ("分区确实有点畸形。", "分区", "畸形"),
        (
            "新能源汽车销量持续增长，新能源汽车出口也创下纪录，充电桩建设和电池回收成为新的焦点。",
            "新能源汽车",
            "充电桩建设 充电桩 电池回收 电池 纪录 焦点 出口",
        ),
        ("用于压缩图片。Use the command, and it is the image.", "图片", "压缩 command image"),
        ("哈哈哈哈哈哈 周六去爬山吗", "爬山", "周六"),
        ("这张专辑加了10g盐和10ml油，他得了第十届奥斯卡", "专辑 奥斯卡", ""),
        ("吃货们住在二楼房间，盖了3床被子", "吃货 房间 被子", ""),
    ],
)
def test_keywords_include_expected_and_only_allowed_terms(text, expected, allowed):
    assert (
        set(expected.split())
        <= set(Segmenter().keywords(text))
        <= {*expected.split(), *allowed.split()}
    )


def test_single_words_option_disables_compounds():
    text = "卷积神经网络很有用，卷积神经网络也很大。"
    segmenter = Segmenter()
    assert "卷积神经网络" in segmenter.keywords(text, 3)
    assert set(segmenter.keywords(text, 3, single_words=True)) == {"卷积", "神经", "网络"}


def test_only_option_filters_by_tag():
    text = "王小明说房间很干净，就是贵。李建国也说贵。王小明住在北京。\n"
    assert extract_terms("--only nr", text) == [("王小明", "2"), ("李建国", "1")]
    assert set(invoke_text("hmm-terms --each-line --only a", text).split()) == {"干净", "贵"}
    assert Segmenter().terms(text, only="ns") == [("北京", 1)]
    assert Segmenter().keywords(text, only=["ns"]) == ["北京"]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        (
            "小红书",
            "我在{}看到的。 她在{}发笔记。 大家在{}找攻略。 商家在{}投广告。 打开{}就停不下来。",
        ),
        ("搭子", "{}难找。 {}不见了。 {}约我吃饭。 {}很靠谱。"),
    ],
)
def test_function_words_and_line_boundaries_count_as_distinct_neighbors(word, text):
    lines = text.replace("{}", word).split()
    assert Segmenter().terms(lines, new=True) == [(word, len(lines))]


def test_frequent_entity_with_adjacent_character_is_not_new_word():
    prefixed_text = "向玄骨问了一句。\n他转过身，向玄骨走去。\n剑光飞快的向玄骨迎头斩下。\n"
    filler_text = "".join(template.format("玄骨") + "\n" for template in TEMPLATES)
    assert [
        term for term, _ in extract_terms("--new", prefixed_text + filler_text * 6) if "玄" in term
    ] == ["玄骨"]


def test_negated_adjective_is_counted_separately():
    text = "房间不干净。\n床单不太干净。\n地毯不是很干净。\n大堂很干净。\n"
    assert dict(extract_terms("--only a", text)) == {"不干净": "3", "干净": "1"}
    assert Segmenter().keywords("床单不太干净", only="a") == ["不干净"]


def test_single_character_noun_can_be_keyword():
    assert "茶" in Segmenter().keywords("这种茶很香，我每天都喝茶，朋友也爱茶，茶要用开水泡。", 2)


def test_accidental_cooccurrence_is_not_a_compound():
    keywords = Segmenter().keywords
    assert "时候老板" not in keywords("以前在学校读书的时候老板曾经带我们去过这里")
    assert "地理位置" in keywords("地理位置很好") and "沙发枕头" not in keywords("沙发枕头很好")
    assert "沙发枕头" in keywords("沙发枕头很好，沙发枕头不贵，我喜欢沙发枕头")


def test_part_of_entity_is_not_a_term():
    text = "招商银行发布了年报。\n他在招商银行工作。\n招商银行的利润增长了。\n"
    actual = dict(extract_terms("", text))
    assert actual["招商银行"] == "3" and not {"招商", "银行"} & actual.keys()


def test_entity_count_includes_all_occurrences():
    text = (
        "".join(template.format("王小明") + "\n" for template in TEMPLATES) + "我们来到北京。\n" * 2
    )
    assert extract_terms("--only nr -n 1", text) == [("王小明", "5")]
    assert extract_terms("--only ns", text) == [("北京", "2")]
    assert extract_terms("--only nr", "") == []


def test_each_line_option_finds_compound_keyword():
    line = "这是一种卷积神经网络，我们用卷积神经网络来识别图像。"
    assert set(extract_terms("--each-line -n 2", line)[0]) == {"卷积神经网络", "图像"}


@pytest.mark.slow
def test_term_at_end_of_very_long_line_is_found():
    text = "，".join(generate_synthetic_language(47, 20000, size=200000).replace(" ", "").split())
    assert "卷积神经网络" in Segmenter().keywords(text + "，卷积神经网络" * 3000)


@pytest.mark.slow
def test_term_count_survives_thousands_of_other_terms():
    filler_text = "，".join(
        generate_synthetic_language(47, 20000, size=3000).replace(" ", "").split()
    )
    segmenter, topic = Segmenter(), "，卷积神经网络，"
    expected = segmenter.keyword_weights(topic * 900 + filler_text, 20)
    assert "卷积神经网络" in expected
    actual = segmenter.keyword_weights(topic * 500 + filler_text + topic * 400, 20)
    assert actual["卷积神经网络"] == expected["卷积神经网络"]
    assert actual == pytest.approx(expected, rel=0.01)  # evictions and buffer ends differ
