"""hmmtools.jieba: behaviour that is independent of the output of the built-in models."""

import io
import json
import pickle
import random
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest
from helpers import (
    CORPUS,
    generate_odd_lines,
    require_dependencies,
    run_command,
    write_file,
)
from jieba_helpers import run_script

import hmmtools
from hmmtools import jieba
from hmmtools.jieba import analyse, posseg
from hmmtools.segmentation import state

TEXT = CORPUS.replace(" ", "")


@pytest.fixture
def tokenizer():
    return jieba.Tokenizer()


def test_tokens_cover_the_text():
    for text in [
        *generate_odd_lines(48, 1000),
        "\ufeff \r\n",
        " " * 40000 + "好" + "x" * 40000 + " ",
        TEXT * 200,
    ]:
        tokens = list(jieba.tokenize(text))
        assert "".join(jieba.cut(text)) == text
        assert [word for word, _, _ in tokens] == jieba.lcut(text)
        assert "".join(x.word for x in posseg.cut(text)) == text
        search_tokens = list(jieba.tokenize(text, "search"))
        assert all(text[start:end] == word for word, start, end in search_tokens)
        assert set(tokens) <= set(search_tokens) and len(set(search_tokens)) == len(search_tokens)


@pytest.mark.parametrize(
    "make_source", [str, Path, open, lambda x: open(x, "rb"), lambda _: ["学习中文 3 nz"]]
)
def test_load_userdict_accepts_paths_files_and_lines(tokenizer, make_source):
    write_file("d", "\ufeff学习中文 3 nz\r\n")
    tokenizer.load_userdict(source := make_source("d"))
    assert str(posseg.POSTokenizer(tokenizer).lcut("学习中文")[0]) == "学习中文/nz"
    if isinstance(source, io.IOBase):
        source.close()


def test_concurrent_add_word_loses_no_word(tokenizer):
    new_words = [f"鲲{chr(0x6C34 + i)}饺子" for i in range(400)]

    def add_and_cut(word):
        tokenizer.add_word(word)
        return tokenizer.lcut(word) == [word]

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(add_and_cut, new_words))
    assert tokenizer.lcut("，".join(new_words))[::2] == new_words


def test_unsupported_jieba_function_raises():
    assert jieba.initialize() is jieba.enable_parallel(4) is jieba.disable_parallel() is None
    for call, alternative in [
        (jieba.enable_paddle, "posseg"),
        (lambda: jieba.lcut("好", use_paddle=True), "posseg"),
        (lambda: setattr(jieba.Tokenizer(), "FREQ", {"好": 1}), "add_word"),
        (lambda: setattr(jieba, "re_han_default", re.compile(".")), "keep="),
        (lambda: setattr(analyse.TextRank(), "span", 2), "extract_tags"),
        (analyse.ChineseAnalyzer, "SQLite"),
    ]:
        with pytest.raises(NotImplementedError, match=alternative):
            call()


def test_only_runs_of_fullwidth_punctuation_are_split(tokenizer):
    rng, segmenter = random.Random(3), hmmtools.Segmenter()
    for size in [*range(40)] * 5:
        text = "".join(rng.choices(["……", "——", "！", "。", "·", "..", " ", "高速公路"], k=size))
        for mode, get_spans in ("default", segmenter.spans), ("search", segmenter.search):
            expected = set()
            for word, start, end in get_spans(text, whitespace=True):
                marks = [(mark, offset, offset + 1) for offset, mark in enumerate(word, start)]
                expected.update([(word, start, end)] if word.strip("…—！。·") else marks)
            assert sorted(tokenizer.tokenize(text, mode)) == sorted(expected)
        words = [word for word, _, _ in tokenizer.tokenize(text)]
        assert tokenizer.lcut(text) == words and "".join(x.word for x in posseg.cut(text)) == text


@pytest.mark.parametrize("method", ["add_word", "load_userdict"])
def test_later_call_overrides_earlier(tokenizer, method):
    tokenizer.suggest_freq(("北", "京", "大", "学"), True)
    assert tokenizer.lcut("北京大学") == list("北京大学")
    getattr(tokenizer, method)("北京大学" if method == "add_word" else ["北京大学 5"])
    assert tokenizer.lcut("北京大学") == ["北京大学"]
    assert tokenizer.get_FREQ("北京大学") == (1 if method == "add_word" else 5)


@pytest.mark.slow
def test_fork_during_add_word_does_not_deadlock():
    code = """import multiprocessing, threading, jieba, jieba.posseg as pseg
def add_words():
    for i in range(10**6):
        jieba.add_word(f"鲲{i}饺")
jieba.add_word("学习中文", tag="x")
threading.Thread(target=add_words, daemon=True).start()
for _ in range(5):
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = pool.map_async(pseg.lcut, ["学习中文"] * 2).get(60)
print(*results[1])"""
    assert run_script(code) == "学习中文/x\n"


def test_strdecode_drops_invalid_bytes_but_load_userdict_raises(tokenizer):
    assert jieba.strdecode(b"\xce\xd2\xc3\xc7\xff") == "我们"
    with pytest.raises(UnicodeDecodeError):
        tokenizer.load_userdict([b"\xce\xd2\xc3\xc7\xff"])


def test_suggest_freq_accepts_a_last_word_that_looks_like_a_tag(tokenizer):
    tokenizer.suggest_freq(("我", "们", "GDP"), True)
    assert tokenizer.lcut("我们GDP") == ["我", "们", "GDP"]


def test_suggest_freq_indexes_a_linear_number_of_bytes(tokenizer, monkeypatch):
    indexed_sizes, make_lexicon = [], state.Lexicon

    def record_size(batches, folds, capacity=0):
        indexed_sizes.append(capacity + sum(map(len, batches)))
        return make_lexicon(batches, folds, capacity)

    for module in "state", "options":
        monkeypatch.setattr(f"hmmtools.segmentation.{module}.Lexicon", record_size)
    terms = [(f"{chr(0x6C34 + i)}我", "们") for i in range(3000)]
    for term in terms:
        tokenizer.suggest_freq(term, True)
        assert tokenizer.lcut("".join(term)) == list(term)
    for term in terms:
        tokenizer.add_word("".join(term))
        assert tokenizer.lcut("".join(term)) == ["".join(term)]
    assert 0 < sum(indexed_sizes) < 1000 * len(terms)


def test_incremental_index_equals_rebuilt_index(tokenizer):
    rng, words, history = random.Random(65), ["北京大学", "高速公路", "我们学习中文"], []
    text = "，".join(words)
    for _ in range(150):
        word = rng.choice(words)
        offsets = sorted(rng.sample(range(1, len(word)), rng.randrange(3)))
        segment = [word[a:b] for a, b in pairwise([0, *offsets, len(word)])]
        tokenizer.suggest_freq(segment, True)
        assert tokenizer.lcut(word) == segment
        history.append(
            (tokenizer.segmenter, pickle.loads(pickle.dumps(tokenizer.segmenter)).cut(text))
        )
        for segmenter, expected in rng.choice(history), history[-1]:  # undo, and redo
            assert segmenter.cut(text) == expected


LIST_NAMES_SCRIPT = """import importlib, inspect, json, pkgutil, sys, types, jieba
paths = {}
names = ["jieba", *(x.name for x in pkgutil.walk_packages(jieba.__path__, "jieba."))]
for name in names:
    if name.endswith("__main__") or "lac_small." in name or name.endswith("analyzer"):
        paths[name] = []  # not importable: scripts, or with other dependencies
        continue
    module = importlib.import_module(name)
    paths[name] = []
    for key, value in vars(module).items():
        owner = getattr(value, "__module__", None) if callable(value) else "jieba"
        is_module = isinstance(value, types.ModuleType) and not value.__name__.startswith("jieba.")
        is_future = key in ("absolute_import", "unicode_literals")
        if key[0] != "_" and str(owner).startswith("jieba") and not is_module and not is_future:
            paths[name].append([key])
            if inspect.isclass(value):
                instance = value("a", "n") if key == "pair" else value()
                paths[name] += [[key, x] for x in dir(instance) if x[0] != "_"]
del paths["jieba.__main__"]
print(json.dumps(paths))"""


@pytest.mark.slow
def test_every_public_jieba_name_works_or_names_an_alternative():
    require_dependencies(modules=["jieba"])
    result = run_command(sys.executable, LIST_NAMES_SCRIPT, PYTHONWARNINGS="ignore")
    code = f"""import importlib
missing, unsupported_count = [], 0
for name, paths in {json.loads(result.stdout)!r}.items():
    module = importlib.import_module(name)
    assert module.__name__.startswith("hmmtools") or not hasattr(module, "__file__"), name
    for key, *member in paths:
        try:
            value = getattr(module, key)
            if member:
                getattr(value("a", "n") if key == "pair" else value(), member[0])
        except NotImplementedError as error:
            unsupported_count += "; " in str(error)
        except AttributeError:
            missing.append([name, key, *member])
print(missing, unsupported_count > 30)"""
    assert run_script(code) == "[] True\n"
