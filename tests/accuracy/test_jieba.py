"""hmmtools.jieba: its output, which always comes from the built-in models."""

import inspect
import pickle
import sys

import pytest
from helpers import (
    run_command,
    write_file,
)
from jieba_helpers import INSTALL_CODE, REVIEW, run_script

import hmmtools
from hmmtools import jieba
from hmmtools.jieba import analyse, posseg


@pytest.fixture
def tokenizer():
    return jieba.Tokenizer()


def test_return_types_and_input_types_match_jieba():
    assert all(
        inspect.isgenerator(function("好"))
        for function in (jieba.cut, jieba.cut_for_search, jieba.tokenize, posseg.cut)
    )
    words = ["我们", " ", " ", "学习", "\r\n", "中文", "\t"]
    for text in "".join(words), "".join(words).encode(), "".join(words).encode("gbk"):
        assert jieba.lcut(text) == list(jieba.cut(text, False, False)) == words
    assert jieba.lcut("") == posseg.lcut("") == analyse.extract_tags("") == []
    with pytest.raises(ValueError, match="takes a str"):
        list(jieba.tokenize(b"bytes"))


def test_full_mode_equals_search_mode():
    assert jieba.lcut("高速公路", cut_all=True) == jieba.lcut_for_search("高速公路")
    assert set(jieba.cut_for_search("高速公路")) == {"高速公路", "高速", "公路"}


def test_pair_behaves_like_jiebas():
    pairs = posseg.lcut("我的书， ok")
    assert " ".join(map(str, pairs)) == "我/r 的/uj 书/n ，/x  /x ok/eng"
    assert [(word, flag) for word, flag in pairs] == [(x.word, x.flag) for x in pairs]
    assert repr(pairs[0]) == "pair('我', 'r')" and pairs[0].encode("gbk") == "我/r".encode("gbk")
    assert pickle.loads(pickle.dumps(pairs)) == pairs and posseg.pair("书", "n") in set(pairs)
    assert sorted(pairs)[0].word == " "


def test_add_word_and_del_word(tokenizer):
    tokenizer.add_word("学习中文", tag="course")
    assert posseg.POSTokenizer(tokenizer).lcut("我们学习中文")[1] == posseg.pair(
        "学习中文", "course"
    )
    assert jieba.lcut("我们学习中文") == ["我们", "学习", "中文"]
    tokenizer.del_word("学习中文")
    tokenizer.del_word("图书馆")
    assert {"学习中文", "图书馆"}.isdisjoint(tokenizer.lcut("学习中文图书馆"))
    tokenizer.add_word("图书馆".encode(), "30")
    assert tokenizer.lcut("图书馆") == ["图书馆"]
    assert (tokenizer.get_FREQ("图书馆"), tokenizer.get_FREQ("无")) == (30, None)


@pytest.mark.xfail(reason="the model prefers 图 书馆, since its web text has the word 书馆")
def test_deleted_word_is_split_into_its_natural_parts(tokenizer):
    tokenizer.del_word("图书馆")
    assert tokenizer.lcut("学习中文图书馆") == ["学习", "中文", "图书", "馆"]


def test_suggest_freq_joins_and_splits(tokenizer):
    assert tokenizer.suggest_freq("很好") == 1 and tokenizer.lcut("很好") == ["很", "好"]
    tokenizer.suggest_freq("很好", tune=True)
    assert (
        tokenizer.suggest_freq(("图", "书馆"), True)
        == tokenizer.suggest_freq(("中", "文"), True)
        == 0
    )
    assert tokenizer.lcut("很好图书馆，中文") == ["很好", "图", "书馆", "，", "中", "文"]
    assert tokenizer.lcut("其中文章") == ["其中", "文章"]


def test_set_dictionary_replaces_the_previous_dictionary(tokenizer):
    write_file("a", "学习中文 3 nz\n书 5 v\n")
    write_file("b", "我们学习 3\n")
    assert jieba.Tokenizer("a").lcut("我们学习中文") == ["我们", "学习中文"]
    tokenizer.set_dictionary("a")
    assert posseg.POSTokenizer(tokenizer).lcut("书")[0].flag == "n"
    tokenizer.set_dictionary("b")
    assert tokenizer.lcut("学习中文，我们学习") == ["学习", "中文", "，", "我们学习"]
    with pytest.raises(FileNotFoundError):
        tokenizer.set_dictionary("missing")


def test_extract_tags_and_textrank():
    assert set(analyse.extract_tags(REVIEW, 3)) == {"房间", "早餐", "王小明"}
    weighted = analyse.extract_tags(REVIEW.encode(), topK=None, withWeight=True)
    assert {word for word, _ in weighted} <= set(hmmtools.cut(REVIEW))
    assert [x for _, x in weighted] == sorted((x for _, x in weighted), reverse=True)
    assert set(analyse.extract_tags(REVIEW, allowPOS=("a", "nrfg"))) == {"干净", "丰盛"}
    assert analyse.extract_tags(REVIEW, allowPOS=["nrfg"]) == []
    assert analyse.extract_tags(REVIEW, allowPOS="nr", withFlag=True) == [
        posseg.pair("王小明", "nr")
    ]
    assert analyse.textrank(REVIEW, 1) == analyse.TextRank().textrank(REVIEW, 1) == ["房间"]


def test_extractor_stop_words_are_excluded():
    write_file("stop", "\ufeff房间\r\nwifi\r\n")
    extractor = analyse.TFIDF()
    extractor.set_stop_words("stop")
    assert set(extractor.extract_tags(REVIEW + "WiFi，" * 9, 2)) == {"早餐", "王小明"}


def test_module_stop_words_apply_to_both_algorithms():
    write_file("stop", "房间\n")
    code = f"""import jieba.analyse as a
print("房间" in a.extract_tags({REVIEW!r}), "房间" in a.textrank({REVIEW!r}))
a.set_stop_words("stop")
print("房间" in a.extract_tags({REVIEW!r}), "房间" in a.textrank({REVIEW!r}))"""
    assert run_script(code) == "True True\nFalse False\n"


def test_idf_table_ranks_by_count_times_idf():
    write_file("idf", "\ufeff房间 1.0\r\n\r\n早餐\t4\r\n空调 2.5\r\n")
    for extractor in analyse.TFIDF("idf"), analyse.TFIDF():
        extractor.set_idf_path("idf")
        keywords = extractor.extract_tags("房间，房间，房间，早餐，咖啡，的", withWeight=True)
        assert keywords == [("早餐", 4 / 5), ("房间", 3 / 5), ("咖啡", 2.5 / 5)]
    assert extractor.extract_tags(REVIEW, 1, allowPOS=["nr"], withFlag=True)[0].flag == "nr"
    for text, location in ("房间 1\n早餐\n", "idf:2: "), ("房间 nan", "idf:1: "), ("", "idf: "):
        write_file("idf", text)
        with pytest.raises(hmmtools.HmmError, match=location):
            analyse.TFIDF("idf")


def test_extract_tags_appends_other_words_after_keywords():
    assert analyse.extract_tags("错误码 40013，，") == ["错误", "40013"]
    assert analyse.extract_tags("第十二条") == ["第十二"]
    assert analyse.extract_tags("我们的房间", 1) == ["房间"]


def test_each_fullwidth_punctuation_mark_is_a_token():
    text, words = "好……不是——你...", ["好", "…", "…", "不", "是", "—", "—", "你", "..."]
    assert jieba.lcut(text) == [x.word for x in posseg.cut(text)] == words
    assert [text[start:end] for _, start, end in jieba.tokenize(text)] == words


def test_attributes_used_by_jieba_scripts(tokenizer):
    assert (
        not tokenizer.initialized
        and tokenizer.check_initialized() is None
        and tokenizer.initialized
    )
    tagger = posseg.POSTokenizer(tokenizer)
    tagger.add_word("鲲饺馆子", tag="n")
    assert tokenizer.lcut(bytearray("鲲饺馆子".encode())) == ["鲲饺馆子"]
    ranker = analyse.TextRank()
    ranker.tokenizer, ranker.stop_words = tagger, ["房间"]
    assert ranker.textrank("房间，鲲饺馆子") == ["鲲饺馆子"]
    assert pickle.loads(pickle.dumps(tagger)).lcut("鲲饺馆子")[0].word == "鲲饺馆子"
    tokenizer.initialized = False
    assert tokenizer.lcut("鲲饺馆子") != ["鲲饺馆子"]


def test_install_aliases_jieba_or_raises_if_already_imported():
    code = "import jieba.posseg as p, jieba.analyse.tfidf, jieba.finalseg\n"
    code += "print(jieba.lcut.__module__, *p.cut('书'))"
    assert run_script(code) == "hmmtools.jieba.tokenizer 书/n\n"
    result = run_command(sys.executable, "import sys; sys.modules['jieba'] = sys\n" + INSTALL_CODE)
    assert b"already imported" in result.stderr
