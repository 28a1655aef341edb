"""Named entities, which require the built-in models: --names and Segmenter.names."""

import json
import pickle
import random
import re
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import metrics
import pytest
from corpora import PKU
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    generate_odd_lines,
    measure_peak_memory,
    require_dependencies,
    run_text,
    write_file,
)

from hmmtools import HmmError, Segmenter, train
from hmmtools.jieba import analyse, posseg
from hmmtools.model.character_tables import DATA_DIRECTORY

SENTENCE = "教育部和招商银行在复旦大学开会"
ENTITY_TAGS = "nr", "ns", "nt"
LATIN_SPACE = re.compile("(?<=[A-Za-zÀ-ɏ]) (?=[A-Za-zÀ-ɏ])")
TEMPLATES = "{}发表了声明。 我们昨天访问了{}。 据{}介绍，工作已经开始。 这件事和{}有关。".split()
SAMPLES = {  # model-labelled; the recipe of the built-in data contains none of them
    "nr": "唐纳德·特朗普 玛丽·居里 司马光 欧阳修 周长河 林志玲 约翰·史密斯 張學友 諸葛亮 李秀英",
    "ns": "黑龙江省 乌鲁木齐市 南非 长江三角洲 雲南省 洛杉矶 海淀区 太平洋 高雄市 塔里木盆地",
    "nt": "世界卫生组织 国务院 中共中央 招商银行 臺灣大學 华东师范大学 上海市公安局 微软公司 "
    "中国科学院 欧洲联盟",
}


def generate_mixed_lines(seed, count):
    rng = random.Random(seed)
    fragments = [
        *" ".join(SAMPLES.values()).split(),
        *generate_odd_lines(seed, 30, 4),
        *"的在和，。 \t",
        "Sam Altman",
    ]
    return ["".join(rng.choices(fragments, k=rng.randrange(9))).rstrip("\r") for _ in range(count)]


@pytest.mark.parametrize("entity_tag", ENTITY_TAGS)
def test_sample_entities_are_found_with_their_type(entity_tag):
    find_entities, hits = Segmenter().names, []
    for name in SAMPLES[entity_tag].split():
        hits += [
            (name, entity_tag) in [x[::3] for x in find_entities(template.format(name))]
            for template in TEMPLATES
        ]
    assert sum(hits) >= 0.85 * len(hits)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("他去过北京上海广州深圳", "北京/ns 上海/ns 广州/ns 深圳/ns"),
        ("清华大学北京大学都在招生", "清华大学/nt 北京大学/nt"),
        ("甲方为瑞丰电子（深圳）有限公司", "瑞丰电子（深圳）有限公司/nt"),
        ("明德律师（成都）事务所出具了意见", "明德律师（成都）事务所/nt"),
        ("客户尉迟建军要求退款", "尉迟建军/nr"),
        ("患者上官雨桐由其母陪同就诊", "上官雨桐/nr"),
        ("阿不都热依木·买买提被抓获", "阿不都热依木·买买提/nr"),
        ("阿依古丽在医院工作", "阿依古丽/nr"),
        ("被告人李x1因涉嫌诈骗被关押", "李x1/nr"),
        ("Sam Altman说OpenAI将发布新模型", "Sam Altman/nr OpenAI/nt"),
        ("宁德时代发布了财报", "宁德时代/nt"),
        ("字节跳动发布了财报", "字节跳动/nt"),
        ("㊣吳宗翰代購", "吳宗翰/nr"),
        ("週末去嘉義ヽ(^o^)", "嘉義/ns"),
    ],
)
def test_unusual_entities_are_exact(text, expected):
    assert " ".join(f"{name}/{tag}" for name, _, _, tag in Segmenter().names(text)) == expected


def test_only_with_an_entity_tag_implies_names():
    assert invoke_text("hmm-cut --only nt", SENTENCE) == "教育部 招商银行 复旦大学\n"
    assert "招商银行" in invoke_text("hmm-cut --names", SENTENCE).split()
    for options in "", "--pos", "--only n,v":
        assert "招商银行" not in invoke_text(f"hmm-cut {options}", SENTENCE)


def test_empty_input_has_no_entities():
    segmenter = Segmenter(names=True)
    assert segmenter.names("") == segmenter.cut("") == segmenter.names("。 \n") == []
    assert invoke_text("hmm-cut --names", "\n。\n") == "\n。\n"


def test_entities_only_merge_words_and_all_methods_agree():
    plain_segmenter, entity_segmenter = Segmenter(), Segmenter(names=True)
    for line in [*generate_mixed_lines(53, 1500), "".join(generate_mixed_lines(54, 1500))]:
        words = entity_segmenter.spans(line, pos=True)
        assert (
            plain_segmenter.names(line)
            == entity_segmenter.names(line)
            == [x for x in words if x[3] in ENTITY_TAGS]
        )
        assert (
            entity_segmenter.cut(line)
            == [x[0] for x in words]
            == [line[x[1] : x[2]] for x in words]
        )
        merged_text = "".join(entity_segmenter.cut(line))
        assert merged_text.replace(" ", "") == "".join(plain_segmenter.cut(line))
        assert {x[2] for x in words} <= {end for _, _, end in plain_segmenter.spans(line)}
        for name, *_ in plain_segmenter.names(line):
            visible_name = "".join(c for c in name if unicodedata.category(c) != "Cf")
            assert not re.search(r"[\s。！？]", LATIN_SPACE.sub("", visible_name))


@pytest.mark.slow
def test_command_threads_and_portable_build_agree():
    lines = [*generate_mixed_lines(55, 6000), SENTENCE * 3000]
    write_file("in", "\n".join(lines) + "\n")
    command = "hmm-cut --names --pos --format json in"
    arrays = run_text(f"{command} -j 1")
    assert run_text(f"{command} -j 4") == arrays == run_text(command, HMMTOOLS_PORTABLE="1")
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(Segmenter(names=True).tag, lines)
        for pairs, array in zip(results, arrays.split("\n")[:-1], strict=True):
            assert [(x["word"], x["pos"]) for x in json.loads(array)] == pairs


@pytest.mark.parametrize("separator", ["。", "，", "\t", "\n"])
def test_entity_is_intact_at_a_buffer_boundary(separator):
    find_entities = Segmenter().names
    expected = [x[0] for x in find_entities(SENTENCE + separator + SENTENCE + separator)]
    assert expected.count("招商银行") == 2
    for shift in range(0, 16, 3):
        assert [
            x[0] for x in find_entities("，" * shift + (SENTENCE + separator) * 2200)
        ] == expected * 1100


@pytest.mark.parametrize("separator", ["\t", "\n", " ", "。"])
def test_entity_never_crosses_a_separator(separator):
    entities = Segmenter().names(f"招商银行和招商{separator}银行")
    assert entities[0] == ("招商银行", 0, 4, "nt")
    assert not any(separator in name or start < 7 < end for name, start, end, _ in entities)


def test_user_lists_constrain_entities():
    def get_bank_tokens(segmenter):
        return [x for x in segmenter.tag(SENTENCE) if x[0] in "招商银行"]

    entity_segmenter = Segmenter(names=True)
    assert (
        get_bank_tokens(entity_segmenter)
        == get_bank_tokens(entity_segmenter.with_words("招商"))
        == [("招商银行", "nt")]
    )
    assert get_bank_tokens(entity_segmenter.with_words("招商银行", "brand")) == [
        ("招商银行", "brand")
    ]
    assert get_bank_tokens(entity_segmenter.with_words("招商", "vn")) == [("招商银行", "nt")]
    for splitting_segmenter in (
        entity_segmenter.with_splits("招商 银行"),
        entity_segmenter.without_words("招商银行"),
    ):
        assert [word for word, _ in get_bank_tokens(splitting_segmenter)] == ["招商", "银行"]
    assert Segmenter().with_words("开会", "nr").names(SENTENCE)[-1] == ("开会", 13, 15, "nr")


@pytest.mark.parametrize("seed", range(4))
def test_user_tags_change_no_entity(seed):
    rng = random.Random(seed)
    lines = [
        *generate_mixed_lines(seed, 200),
        "".join(generate_mixed_lines(seed + 9, 2000)).replace("\n", ""),
    ]
    vocabulary = {x for line in lines for x in Segmenter().cut(line) if metrics.is_han(x)}
    entries = rng.sample(sorted(vocabulary | {*" ".join(SAMPLES.values()).split()}), 90)
    tags = {entry: rng.choice(["n", "v", "nz", "w", "N", "brand"]) for entry in entries}
    dictionary = [f"{entry}\t5\t{tag}" for entry, tag in tags.items()]
    untagged = Segmenter(names=True).with_dictionary(dictionary, tags=False)
    tagged = Segmenter(names=True).with_dictionary(dictionary)
    assert len(untagged.names(lines[-1])) > 1000
    for line in lines:
        assert tagged.names(line) == untagged.names(line)
        assert tagged.cut(line) == untagged.cut(line)
        assert all(tag == tags.get(word, tag) for word, tag in tagged.tag(line))


@pytest.mark.parametrize("tag", ["n", "ns", "brand"])
def test_tagged_word_can_be_part_of_an_entity(tag):
    write_file("d", f"科技 10 {tag}\n")
    text = "请在杭州云帆科技有限公司办理"
    assert invoke_text("hmm-cut --only nt -u d", text) == "杭州云帆科技有限公司\n"
    assert f"科技/{tag}" in invoke_text("hmm-cut --pos -u d", text).split()


def test_tagged_word_can_be_an_entity_and_keeps_its_tag():
    write_file("d", "高雄 900 N\n王志強 5 N\n")
    text = "王志強在高雄開會"
    assert invoke_text("hmm-cut -u d --only nr,ns --pos", text) == "王志強/nr 高雄/ns\n"
    assert invoke_text("hmm-cut -u d --only N,nr --pos", text) == "王志強/N 高雄/N\n"
    assert {"王志強/N", "高雄/N"} <= set(invoke_text("hmm-cut -u d --names --pos", text).split())
    segmenter = Segmenter(user_dicts="d")
    assert segmenter.names(text) == [("王志強", 0, 3, "nr"), ("高雄", 4, 6, "ns")]
    assert segmenter.keywords(text, only="ns") == ["高雄"]
    assert segmenter.terms([text] * 3, only="nr") == [("王志強", 3)]


def test_user_entity_type_overrides_the_model():
    write_file("d", "高雄 5 nt\n")
    assert invoke_text("hmm-cut -u d --only ns", "王志強在高雄開會") == "\n"
    assert Segmenter(user_dicts="d").names("王志強在高雄開會")[1] == ("高雄", 4, 6, "nt")


def test_corrected_tag_removes_no_entity():
    train(["我/r 去/v 银行/n"], "m.bin", pos=True, base="builtin")
    assert invoke_text("hmm-cut -m m.bin --only nt", "我在招商银行工作") == "招商银行\n"


def test_corrections_with_the_models_own_tags_remove_no_entity(data_directory):
    """The reference has the same corrections untagged, since they also change boundaries."""
    lines = ["".join(x) for x in metrics.read_sentences(data_directory / PKU)]
    corpus = [Segmenter().tag(line) for line in lines[:500]]
    train([" ".join(map("/".join, x)) for x in corpus], "tagged.bin", pos=True, base="builtin")
    train([" ".join(word for word, _ in x) for x in corpus], "plain.bin", base="builtin")
    tagged, plain_segmenter = Segmenter("tagged.bin"), Segmenter("plain.bin")
    assert sum(len(plain_segmenter.names(line)) for line in lines) > 4000
    for line in lines:
        assert {x[:3] for x in plain_segmenter.names(line)} <= {x[:3] for x in tagged.names(line)}


def test_names_combines_with_other_options():
    tokens = invoke_text("hmm-cut --names --search", SENTENCE).split()
    assert {"招商银行", "招商", "银行"} <= set(tokens)
    words = json.loads(invoke_text("hmm-cut --names --confidence --format json", SENTENCE))
    assert [x["p"] > 0.8 for x in words if x["word"] == "招商银行"] == [True]
    assert invoke_text("hmm-cut --only nt --field 2 --format tags", "复旦大学\t复旦大学") == (
        "复旦大学\t复旦大学/BMME\n"
    )


def test_custom_model_supports_entities_only_without_its_own_tagger():
    assert invoke_text("hmm-cut -m small.bin --only ns", "火车晚上到北京") == "北京\n"
    train(["河水/n 很/d 清/nr"], "custom.bin", pos=True)
    assert invoke_text("hmm-cut -m custom.bin --only nr", "河水很清") == "清\n"
    assert "parts of speech" in invoke_expecting_error("hmm-cut -m custom.bin --names")
    with pytest.raises(HmmError, match="parts of speech"):
        Segmenter("custom.bin").names("河水")


def test_names_option_survives_pickle_and_applies_to_cut_file():
    segmenter = pickle.loads(pickle.dumps(Segmenter(names=True).with_words("开会")))
    assert "招商银行" in segmenter.cut(SENTENCE)
    write_file("in", SENTENCE)
    with open("out", "wb") as output:
        segmenter.cut_file("in", output)
    assert Path("out").read_bytes() == invoke_bytes("hmm-cut --names in")


def test_jieba_interface_returns_whole_entities():
    assert posseg.pair("招商银行", "nt") in posseg.lcut(SENTENCE)
    assert set(analyse.extract_tags(SENTENCE, allowPOS=["nt"])) == {
        "教育部",
        "招商银行",
        "复旦大学",
    }


@pytest.mark.slow
def test_spacy_tokenizer_sets_entities():
    require_dependencies(modules=["spacy"])
    import spacy

    nlp = spacy.blank("zh", config={"nlp": {"tokenizer": {"@tokenizers": "hmmtools.Tokenizer.v1"}}})
    assert not nlp(SENTENCE).ents
    nlp.tokenizer.segmenter = Segmenter(names=True)
    entities = [(x.text, x.label_) for x in nlp("  王小明 在北京的招商银行工作").ents]
    assert entities == [("王小明", "PERSON"), ("北京", "LOC"), ("招商银行", "ORG")]
    nlp.tokenizer.segmenter = Segmenter(names=True).with_words("北京", "city")
    assert [(x.text, x.label_) for x in nlp("他在北京工作").ents] == [("北京", "LOC")]


def test_ner_tables_are_imported_lazily():
    code = "import hmmtools, sys; hmmtools.tag('北京'); print(*sys.modules)"
    assert "hmmtools.model.ner_tables" not in run_text(sys.executable, code).split()


@pytest.mark.slow
def test_memory_is_constant():
    write_file("line", (SENTENCE + CORPUS.replace(" ", "").replace("\n", "")) * 30000)
    model_size = sum(
        Path(DATA_DIRECTORY, name).stat().st_size for name in ("zh.bin", "tags.bin", "names.bin")
    )
    assert measure_peak_memory("hmm-cut --names --pos line > /dev/null") <= 35 + model_size / 2**20


@pytest.mark.parametrize(
    ("gold_path", "min_score"),
    [
        ("research/names_news.bio", 0.775),
        ("open/names/gsdsimp.test.iob2", 0.79),
        ("research/names_weibo.bio", 0.555),
        ("open/names/cmner.test.jsonl", 0.815),
        ("research/cluener.dev.jsonl", 0.615),
    ],
)
def test_entity_f1_exceeds_minimum(data_directory, gold_path, min_score):
    assert (
        metrics.compute_entity_f1(
            metrics.load_entity_test_set(data_directory / gold_path), Segmenter().names
        )
        > min_score
    )
