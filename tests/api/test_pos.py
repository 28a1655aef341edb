"""Part-of-speech tagging: --pos, --only and Segmenter.tag."""

import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    FROZEN_MODEL,
    generate_odd_lines,
    measure_peak_memory,
    run_text,
    write_file,
)

from hmmtools import Segmenter, train

TEXT = CORPUS.replace(" ", "")
TAGGED_CORPUS = "河水/N 很/D 清/A\n我们/R 学习/V 中文/N\n学习/N 很/D 难/A\n" * 3


@pytest.fixture(scope="module")
def frozen_segmenter():
    return Segmenter(FROZEN_MODEL)


def test_empty_whitespace_and_invalid_input(frozen_segmenter):
    assert frozen_segmenter.tag("") == frozen_segmenter.tag(" \n") == frozen_segmenter.tag([]) == []
    assert [word for word, _ in frozen_segmenter.tag(["", " ", "\ud800"])] == ["", " ", "\ud800"]
    assert invoke_text("hmm-cut -m frozen.bin --pos", "\n \n好\t好\n") == "\n\n好/a\t好/a\n"
    for invalid in b"bytes", None, [1]:
        with pytest.raises(TypeError):
            frozen_segmenter.tag(invalid)


def test_only_filters_by_tag():
    text = "王小明在北京买了三本书。\n好\n"
    assert invoke_text("hmm-cut -m frozen.bin --only nr,ns", text) == "王小明 北京\n\n"
    assert invoke_text("hmm-cut -m frozen.bin --only 'n, v' --pos", text) == "买/v 书/n\n\n"
    for tags in "n,noun", "":
        assert "a,ad," in invoke_expecting_error(
            f"hmm-cut -m frozen.bin --only '{tags}'", text, status=2
        )


def test_dropped_words_remain_context_for_tagging(frozen_segmenter):
    stop_words = {"的", "了", "很", "在", "我们"}
    expected = [
        pair for pair in frozen_segmenter.tag(TEXT) if pair[0] not in stop_words and pair[1] != "w"
    ]
    assert Segmenter("frozen.bin", stopwords=stop_words, punctuation=False).tag(TEXT) == expected


def test_command_library_and_threads_agree(frozen_segmenter):
    lines = [*generate_odd_lines(42, 500), *TEXT.split() * 100, TEXT.replace("\n", "") * 150]
    text = "\n".join(lines) + "\n"
    arrays = run_text("hmm-cut -m frozen.bin --pos --format json -j 1", text)
    assert run_text("hmm-cut -m frozen.bin --pos --format json -j 4", text) == arrays
    with ThreadPoolExecutor(4) as pool:
        for pairs, array in zip(
            pool.map(frozen_segmenter.tag, lines), arrays.split("\n")[:-1], strict=True
        ):
            assert [(x["word"], x["pos"]) for x in json.loads(array)] == pairs


def test_long_line_is_tagged_like_its_parts(frozen_segmenter):
    part = TEXT.replace("\n", "")
    words = frozen_segmenter.cut(part)
    middle = frozen_segmenter.tag(words * 3)[len(words) : 2 * len(words)]
    for pairs in frozen_segmenter.tag(part * 200), frozen_segmenter.tag(words * 200):
        assert pairs[len(words) : -len(words)] == middle * 198


def test_word_longer_than_the_buffer_is_tagged():
    word = "x" * 50000
    assert invoke_text("hmm-cut -m frozen.bin --pos", f"用{word}好") == f"用/p {word}/eng 好/a\n"
    assert invoke_text("hmm-cut -m frozen.bin --only eng", f"用{word}好") == word + "\n"
    assert invoke_text("hmm-cut -m frozen.bin --only a", f"用{word}好") == "好\n"


def test_pos_combines_with_other_options():
    assert (
        invoke_text("hmm-cut -m frozen.bin --pos --field 2 -d '|'", "北京\t北京很大\n")
        == "北京\t北京/ns|很/d|大/a\n"
    )
    assert invoke_text("hmm-cut -m frozen.bin --pos --format tags", "北京") == "北京/BE/ns\n"
    tokens = invoke_text("hmm-cut -m frozen.bin --pos --search", "在高速公路上").split()
    assert {"公路/n", *invoke_text("hmm-cut -m frozen.bin --pos", "在高速公路上").split()} <= set(
        tokens
    )
    (word,) = json.loads(
        invoke_text("hmm-cut -m frozen.bin --pos --confidence --format json", "北京")
    )
    assert list(word) == ["word", "start", "end", "pos", "p"]


@pytest.mark.parametrize(
    "entries", ["研究 5 nz\n书 5 brand\n云计算", "word,tag\n研究,nz\n书,brand"]
)
def test_dictionary_tag_overrides_the_tagger(entries):
    write_file("d", entries)
    expected = [("他们", "r"), ("研究", "nz"), ("書", "brand")]
    segmenter = pickle.loads(pickle.dumps(Segmenter("frozen.bin", user_dicts="d")))
    assert segmenter.tag("他们研究書") == segmenter.tag(["他们", "研究", "書"]) == expected
    assert (
        invoke_text("hmm-cut -m frozen.bin -u d --only brand --pos", "他们研究书") == "书/brand\n"
    )


def test_spans_combines_offsets_tags_and_probabilities():
    segmenter = Segmenter("frozen.bin")
    for line in [*generate_odd_lines(52, 200), TEXT.replace("\n", "") * 50]:
        words = segmenter.spans(line, pos=True, confidence=True)
        assert [(w, tag) for w, _, _, tag, _ in words] == segmenter.tag(line)
        assert [(w, a, b, p) for w, a, b, _, p in words] == segmenter.confidence(line)
    spaced = segmenter.spans(" 好", whitespace=True, pos=True, confidence=True)
    assert spaced[0] == (" ", 0, 1, "w", 1) and spaced[1][:4] == segmenter.spans(" 好", pos=True)[0]


def test_pos_tables_are_imported_lazily():
    code = "import hmmtools, sys; hmmtools.cut('x'); print(*sys.modules)"
    assert "hmmtools.model.pos_tables" not in run_text(sys.executable, code).split()


@pytest.mark.slow
def test_memory_is_constant():
    write_file("line", TEXT.replace("\n", "") * 30000)
    assert measure_peak_memory("hmm-cut -m frozen.bin --pos line > /dev/null") <= 31


def test_invisible_characters_change_no_tag(frozen_segmenter):
    for text in "\u200e。", "图\u200b书馆\u00ad很大":
        assert frozen_segmenter.tag(frozen_segmenter.cut(text)) == frozen_segmenter.tag(text)


def test_non_chinese_model_without_tagger_cannot_tag():
    train(["ฉัน กิน ข้าว"], "thai.bin")
    assert "pos" in invoke_expecting_error("hmm-cut -m thai.bin --pos")


def test_adaptation_keeps_the_tagger_of_its_base():
    train(TAGGED_CORPUS.splitlines(), "base.bin", pos=True)
    invoke_bytes("hmm-fit --base base.bin -o m.bin corpus.counts")
    assert invoke_text("hmm-cut -m m.bin --pos", "我们学习") == "我们/R 学习/V\n"
