"""Objects that a release stored load in every later release. tests/data/README lists the files.

Some of them refer to the built-in model, which changes between releases. For those, the tests
assert only what the stored word lists and options determine.
"""

import pickle
import pickletools
import re
import sys
import zlib

import msgpack
import pytest
from forked import invoke_text
from helpers import DATA_DIRECTORY, FROZEN_MODEL, require_dependencies, run_text

from hmmtools import HmmError, Segmenter
from hmmtools.integrations.spacy import Tokenizer

TEXT = "我的菜在图书馆学习的A B。"
ENTITY_TEXT = "王小明在北京大学第三医院工作了"


def load_pickle(name):
    data = (DATA_DIRECTORY / name).read_bytes()
    return pickle.loads(zlib.decompress(data) if name.endswith(".zlib") else data)


def get_stored_fields(segmenter):
    """Return the map that a pickle of `segmenter` contains."""
    _, (packed,) = segmenter.__reduce__()
    return msgpack.unpackb(packed)


def check_options_of_version_0_2(cut):
    words = cut(TEXT)
    assert words[0] == "我的菜"  # an entry
    assert "图书馆" not in words  # an entry with the count 0
    assert words[-3:] == ["学", "习", "A B"]  # a split, and a keep pattern
    assert "".join(words) == "我的菜在图书馆学习A B"  # no stop word and no punctuation


def test_pickle_of_version_0_2_keeps_its_options():
    segmenter, method, with_model = load_pickle("release-0.2.pickle")
    for cut in segmenter.cut, method, pickle.loads(pickle.dumps(segmenter)).cut:
        check_options_of_version_0_2(cut)
    assert with_model.confidence(TEXT) == Segmenter(DATA_DIRECTORY / "v1.bin").confidence(TEXT)


def test_spacy_tokenizer_of_version_0_2_keeps_its_options():
    tokenizer = Tokenizer(None).from_disk(DATA_DIRECTORY / "release-0.2.spacy")
    check_options_of_version_0_2(tokenizer.segmenter.cut)
    check_options_of_version_0_2(Tokenizer(None).from_bytes(tokenizer.to_bytes()).segmenter.cut)


def test_objects_counts_and_model_of_version_0_4_load():
    tagged = [("我们", "r"), ("学习", "v"), ("中", "d"), ("文", "a"), ("河水清", "brand")]
    plain, with_note, tokenizer, cut, pair = load_pickle("release-0.4.pickle")
    from_disk = Tokenizer(None).from_disk(DATA_DIRECTORY / "release-0.4.spacy")
    for segmenter in plain, with_note, tokenizer.segmenter, from_disk.segmenter:
        assert segmenter.tag("我们学习中文，河水清很难A B") == [*tagged, ("难", "a"), ("A B", "a")]
    assert with_note.note == "mine" and cut("好") == ["好"] and tuple(pair) == ("河水", "n")
    invoke_text(f"hmm-fit --order 1 -o m.bin {DATA_DIRECTORY}/release-0.4.counts")
    for model in "m.bin", DATA_DIRECTORY / "release-0.4.bin":
        assert invoke_text(f"hmm-cut -m {model} --pos", "学习很难") == "学习/n 很/d 难/a\n"


@pytest.fixture(scope="module", params=["0.5", "0.6"])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def stored_objects(version):
    return load_pickle({"0.5": "release-0.5.pickle", "0.6": "release-0.6.pickle.zlib"}[version])


def test_stored_segmenter_keeps_its_options(version, stored_objects):
    from_disk = Tokenizer(None).from_disk(DATA_DIRECTORY / f"release-{version}.spacy").segmenter
    text = "王小明買了我的菜，河水清在图书馆A B"
    expected = Segmenter(
        splits=["图书 馆"], stopwords=["了"], keep=re.compile("A B"), names=True, fold=True
    )
    for segmenter in stored_objects["segmenter"], stored_objects["spacy"].segmenter, from_disk:
        words = segmenter.cut(text)
        assert "".join(words).replace("了", "") == "王小明买我的菜,河水清在图书馆a b"  # folded
        assert "我的菜" in words and "了" not in words and words[-3:] == ["图书", "馆", "a b"]
        assert ("河水清", "brand") in segmenter.tag(text)
        assert segmenter.tag(ENTITY_TEXT) == expected.tag(ENTITY_TEXT)
        assert get_stored_fields(segmenter)["names"] is True
    for method in stored_objects["methods"]:
        assert method(text) == getattr(from_disk, method.__name__)(text)


def test_adapted_model_of_version_0_5_keeps_its_lexicon():
    pickled = load_pickle("release-0.5.pickle")["adapted"]
    for segmenter in pickled, Segmenter(DATA_DIRECTORY / "release-0.5.bin"):
        tagged = segmenter.tag("我们去星河湾学习，河水清很难")
        assert {("星河湾", "place"), ("河水清", "brand")} <= set(tagged)


def test_stored_jieba_objects_keep_their_words(stored_objects):
    tokenizer, text = stored_objects["jieba"], "今天天气好，学习多邻国和杨枝甘露在星河湾"
    words = tokenizer.lcut(text)
    assert words == stored_objects["jieba_method"](text) and "".join(words) == text
    assert {"多邻国", "杨枝甘露", "星河湾"} <= set(words) and not {"天气", "学习"} & set(words)
    assert list(map(tokenizer.get_FREQ, ["杨枝甘露", "多邻国", "星河湾", "学习"])) == [7, 5, 9, 0]
    assert ("杨枝甘露", "food") in map(tuple, stored_objects["posseg"].lcut(text))
    assert tuple(stored_objects["pair"]) == ("河水", "n")
    for function in stored_objects["module_method"], *stored_objects["functions"]:
        assert len(list(function("好"))) == 1
    tokenizer.add_word("今天天气")
    assert tokenizer.lcut("今天天气好") == ["今天天气", "好"]


def test_large_dictionary_of_version_0_5_keeps_its_entries():
    segmenter = load_pickle("release-0.5.pickle.zlib")
    entries = b"".join(get_stored_fields(segmenter)["entries"]).decode().splitlines()
    words = {entry[1:] for entry in entries}  # the first character is the entry type
    assert len(words) == 20001 and {"我的菜", "一退"} <= words
    assert "".join(segmenter.cut(TEXT)) == TEXT.replace(" ", "")


def test_adapted_model_of_version_0_6_keeps_its_tags_and_splits():
    pickled = load_pickle("release-0.6.pickle.zlib")["adapted"]
    for segmenter in pickled, Segmenter(DATA_DIRECTORY / "release-0.6.bin"):
        assert ("星河湾", "place") in segmenter.tag("我们去星河湾")
        assert segmenter.cut("比分是21。") == ["比分", "是", "2", "1", "。"]


def test_keyword_extractor_of_version_0_6_keeps_its_idf_and_stop_words():
    extractor = load_pickle("release-0.6.pickle.zlib")["tfidf"]
    assert extractor.extract_tags("杨枝甘露，星河湾，多邻国") == ["多邻国", "杨枝甘露"]
    assert extractor.idf_freq == {"多邻国": 50, "星河湾": 2, "杨枝甘露": 1}


def test_jieba_module_of_version_0_6_restores_its_state():
    """This needs its own process, since the pickle changes the default tokenizer."""
    code = f"""import pickle
jieba = pickle.load(open({str(DATA_DIRECTORY / "release-0.6-module.pickle")!r}, "rb"))
from hmmtools.jieba.analyse import default_tfidf
print(jieba.get_FREQ("杨枝甘露"), *jieba.lcut("杨枝甘露"))
print(default_tfidf.idf_freq["多邻国"], "星河湾" in default_tfidf.stop_words)
"""
    assert run_text(sys.executable, code, PYTHONUTF8="1") == "7 杨枝甘露\n50.0 True\n"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("words", [["我们", "学习"], None, []]),
        ("tagged", [[{"word": "我们", "tag": "r"}, {"word": "学习", "tag": "v"}], None, []]),
        ("joined", ["我们/学习", None, ""]),
        ("entities", [[{"text": "13812345678", "start": 2, "end": 13, "type": "phone"}], None, []]),
    ],
)
def test_column_of_version_0_7_keeps_its_rows(name, expected):
    require_dependencies(modules=["nanoarrow", "pyarrow"])
    import pyarrow

    column = load_pickle("release-0.7-columns.pickle")[name]
    assert list(column) == pyarrow.chunked_array(column).to_pylist() == expected


def test_expected_counts_of_version_0_2_are_read():
    invoke_text(f"hmm-fit --order 1 -o m.bin {DATA_DIRECTORY}/expected.counts")
    path, log_probability = invoke_text("hmm-decode -m m.bin", "我们学习").split("\t")
    assert path == "B E B E" and float(log_probability) == pytest.approx(-7.975697341479725)


def test_pickle_refers_to_one_global_function():
    packed = pickle.dumps(Segmenter(words="我的菜", keep="a"), protocol=2)
    global_names = [name for op, name, _ in pickletools.genops(packed) if op.name == "GLOBAL"]
    assert [name for name in global_names if name != "_codecs encode"] == [
        "hmmtools.segmenter restore"
    ]


def test_newer_segmenter_format_requests_upgrade():
    with pytest.raises(HmmError, match="upgrade"):
        Tokenizer(None).from_bytes(msgpack.packb({"version": 99}))


@pytest.mark.slow
def test_spacy_pipeline_pipes_evaluates_and_pickles():
    require_dependencies(modules=["spacy"])
    import spacy
    from spacy.training import Example

    config = {"nlp": {"tokenizer": {"@tokenizers": "hmmtools.Tokenizer.v1"}}}
    nlp = spacy.blank("zh", config=config)
    nlp.tokenizer.segmenter = Segmenter(FROZEN_MODEL, punctuation=False, stopwords=["的"])
    words = ["他", "说", "，", "“", "我们", "的", "书", "”"]
    (doc,) = nlp.tokenizer.pipe(["".join(words)])
    assert [token.text for token in doc] == words
    example = Example.from_dict(doc, {"words": words, "spaces": [False] * len(words)})
    assert nlp.evaluate([example])["token_f"] == 1
    assert [token.text for token in pickle.loads(pickle.dumps(nlp))(doc.text)] == words
