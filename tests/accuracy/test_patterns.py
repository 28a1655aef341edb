"""The pattern types, and the names that masking finds, with the built-in models."""

import json
import random
import re
from functools import partial
from itertools import product

import pytest
from entity_corpora import parse_json_lines
from forked import invoke_text
from pattern_metrics import (
    compute_masking_scores,
    compute_pattern_scores,
    read_masking_sets,
    read_pattern_sentences,
)

from hmmtools import Segmenter
from hmmtools.ner.pattern_tables import PATTERN_TYPES

SEGMENTER = Segmenter()
EXAMPLES = {  # each entity is in braces
    "date": """
        {2013年10月23日18时}，被告人到案 于{二〇二四年三月五日}签订 {２０２４年３月５日}生效
        {民國113年3月5日}公告 12.{2017年2月5日}开庭 {2013-10-23 18:00:05}登录 {2024/3/5}发货
        {同年6月26日}起诉 {农历八月十五日}放假 {上世纪80年代}建成 {星期五下午}开会 {8月底}完工
        {2016年1月}至{3月}
    """,
    "time": "{下午两点}到{五点半}营业 {22时20分}报警 已经{7:40}了 {下午三點}見面",
    "money": """
        价值{人民币3万元}的 罚款{叁万元整}。 共{壹佰贰拾叁万肆仟伍佰元捌角玖分} {￥1,200.50}起
        投资{8.1亿美元} 赃款{25000余元} 一共{三百块钱} 人均{50～70元} {8块钱}100克 收{貳萬圓}
    """,
    "percent": "增长{6.1%} 占{５０％} 按{百分之三点五}计息 日{万分之五} 增速{-5%} {3%}至{5%}",
    "phone": """
        手机{13812345678} {138-1234-5678}， {+86 138 1234 5678} {１３８１２３４５６７８}
        {(010)8888 6666} {0571-88886666转123} 客服{400-820-8820} 电话：{88886666} {138****5678}
    """,
    "email": "写信给{Tom_1+x@mail.example.cn}吧 {12345@qq.com}。 {\u202aa@b.cn\u202c}",
    "url": f"见{{http://a.cn/x?y=2013-10-23}}。 {{www.a.com}}， {{https://a.cn/{'x' * 300}}}好",
    "id": "身份证{11010519491231002X}， 号码{110105200002290021} 旧证{110105491231002}",
}
DECOYS = """
    一日三秋 千万别去 有一点辣 十分好吃 八号楼 3块肉 一元二次方程 万元户 一时冲动 三点意见 三角形
    上周一个人去的 一周三次 10日内付款 拘留15日 第3日 判处三年六个月 v1.2.3 192.168.1.1 @张三 a@b
    110105194902301234 110105200102290021 6222021234567890123 1381234567 金额88886666
""".split()
NAME = "Smith"  # the model finds it in NAMED, and cannot find it inside the word HIDDEN
NAMED, HIDDEN = f"记者{NAME}先生说。", f"http://a.cn/?{NAME}=1"


@pytest.mark.parametrize(
    ("entity_type", "example"),
    [
        (entity_type, example)
        for entity_type, text in EXAMPLES.items()
        for example in re.findall(r"(?:\{.*?}|\S)+", text)
    ],
)
def test_entity_is_one_span(entity_type, example):
    entities = SEGMENTER.find_entities(re.sub("[{}]", "", example), PATTERN_TYPES)
    expected = [(text, entity_type) for text in re.findall(r"\{(.*?)}", example)]
    assert [(entity[0], entity[3]) for entity in entities] == expected


@pytest.mark.parametrize("text", DECOYS)
def test_decoy_is_no_entity(text):
    assert SEGMENTER.find_entities(text, PATTERN_TYPES) == []


def test_names_and_pattern_types_are_found_together():
    text = "王小明于2013年10月23日在上海支付3万元。"
    assert [entity[3] for entity in SEGMENTER.find_entities(text)] == ["nr", "date", "ns", "money"]
    assert [entity[3] for entity in SEGMENTER.names(text)] == ["nr", "ns"]
    assert invoke_text("hmm-ner --format mask", text) == "<nr>于<date>在<ns>支付<money>。"


def test_name_is_masked_throughout_its_line_or_record_only():
    def mask_people(text, options=""):
        return invoke_text(f"hmm-ner --format mask --types nr {options}", text)

    masked = mask_people(NAMED)
    assert "<nr>" in masked and mask_people(HIDDEN) == HIDDEN
    output = mask_people(f"{HIDDEN}\n{HIDDEN} {NAMED}{HIDDEN}\n{HIDDEN}\n")
    masked_url = HIDDEN.replace(NAME, "<nr>")
    assert output == f"{HIDDEN}\n{masked_url} {masked}{masked_url}\n{HIDDEN}\n"
    output = mask_people(f"{HIDDEN}\t{HIDDEN}\t{NAMED}\n{HIDDEN}\n", "--field 1 --field 3")
    assert output == f"{masked_url}\t{HIDDEN}\t{masked}\n{HIDDEN}\n"
    records = [{"a": f"{HIDDEN}\n", "b": NAMED}, {"a": HIDDEN, "b": ""}]
    output = mask_people("".join(json.dumps(x) + "\n" for x in records), "--field a --field b")
    assert parse_json_lines(output) == [{"a": f"{masked_url}\n", "b": masked}, records[1]]

    long_line = f"{HIDDEN} " * 30000  # several blocks, before the name is found
    output = mask_people(f"{long_line}{NAMED}\n{HIDDEN}\n{long_line}", "-j 2")
    assert output == f"{long_line.replace(NAME, '<nr>')}{masked}\n{HIDDEN}\n{long_line}"


def test_every_distinct_name_of_a_long_line_is_masked():
    """There are enough of them for the table of names to grow."""
    names = [f"Sm{''.join(letters)}th" for letters in product("aeiouy", "bdlmnrs", repeat=2)]
    text = "".join(f"记者{name}先生说。" for name in names) + "http://a.cn/?" + "/".join(names)
    sentences, url = invoke_text("hmm-ner --format mask --types nr", text).split("?")
    assert sentences.count("<nr>") > 1000
    assert [name for name in names if name in url] == [x for x in names if x in sentences]


def test_f1_on_labelled_sentences(data_directory):
    sentences = read_pattern_sentences(data_directory)
    assert len(sentences) == 500
    assert compute_pattern_scores(sentences, SEGMENTER.find_entities)["all"][3] >= 0.95


def test_masking_covers_more_people_than_names_does(data_directory):
    def mask_names(text):
        for _, start, end, tag in reversed(SEGMENTER.names(text)):
            text = f"{text[:start]}<{tag}>{text[end:]}"
        return text

    mask_text = partial(invoke_text, "hmm-ner --format mask --types nr,ns,nt")
    for sentences in read_masking_sets(data_directory, "test").values():
        coverage, masked_fraction = compute_masking_scores(sentences, mask_text)
        assert coverage > compute_masking_scores(sentences, mask_names)[0] + 0.02
        assert masked_fraction < 0.05


def test_long_line_loses_no_match_between_its_buffers():
    """The line has no end of a sentence, so its buffers end between any two words."""
    rng = random.Random(3)
    entities = [
        ("+86 138 1234 5678", "phone"),
        ("2013年10月23日18时", "date"),
        ("人民币3万元", "money"),
    ]
    parts, spans, length = [], [], 0
    for text, entity_type in rng.choices(entities, k=20000):
        parts.append(text + "，" * rng.randint(1, 2))
        spans.append([length, length + len(text), entity_type])
        length += len(parts[-1])
    line, command = "".join(parts), "hmm-ner --types phone,date,money"
    assert json.loads(invoke_text(command, line)) == {"text": line, "entities": spans}
    rows = [row.split("\t") for row in invoke_text(f"{command} --format bio", line).splitlines()]
    assert "".join(row[0] for row in rows) == line
    assert [i for i, row in enumerate(rows) if row[-1][:1] == "B"] == [span[0] for span in spans]
    output = invoke_text(f"{command} --format mask", line)
    for text, entity_type in entities:
        line = line.replace(text, f"<{entity_type}>")
    assert output == line
