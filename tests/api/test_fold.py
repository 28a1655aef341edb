"""--fold gives one token for a word in either script, and leaves simplified words unchanged."""

import json
import random

import pytest
from forked import invoke_text
from helpers import (
    CORPUS,
    FROZEN_MODEL,
    generate_odd_lines,
    require_dependencies,
    run_text,
    write_file,
)

from hmmtools import Segmenter
from hmmtools.segmentation.fold_tables import load_output_folding


def parse_pairs(text):
    return [tuple(pair.split("/")) for pair in text.split()]


# (traditional, simplified)
WORD_PAIRS = parse_pairs("""
    隨著/随着 著急/着急 瞭解/了解 甚麼/什么 顯著/显著 著名/著名 著作權/著作权 專著/专著 接著/接着
    乾淨/干净 餅乾/饼干 乾燥/干燥 乾隆/乾隆 乾坤/乾坤 乾清宮/乾清宫 哪吒/哪吒 蒜薹/蒜薹 瞭望/瞭望
    計畫/计划 畫面/画面 憑藉/凭借 慰藉/慰藉 反覆/反复 覆蓋/覆盖 項鍊/项链 鍛鍊/锻炼 沈默/沉默
    瀋陽/沈阳 關於/关于 特徵/特征 夥伴/伙伴 提昇/提升 畢昇/毕昇 帳戶/账户 帳篷/帐篷 圖書館/图书馆
""")
SIMPLIFIED_WORDS = "打坏 菜薹 叮当 沈静 王乾 洪昇 魏徵 於梨华 软体 资料 连结 显着 狼藉 土著".split()


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter(FROZEN_MODEL, fold=True)


@pytest.fixture(scope="module")
def fold_word():
    return load_output_folding().fold_word


def generate_lines(seed, count):
    """Return unsegmented lines that mix both scripts with punctuation and unusual characters."""
    rng = random.Random(seed)
    vocabulary = [word for pair in WORD_PAIRS for word in pair] + [*"著乾的，Ａ𠮷"]
    vocabulary += [line for line in generate_odd_lines(seed, 10, 4) if "\r" not in line]
    return ["".join(rng.choices(vocabulary, k=rng.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize(("traditional", "simplified"), WORD_PAIRS)
def test_both_scripts_give_the_simplified_word(segmenter, traditional, simplified):
    assert "".join(segmenter.cut(traditional)) == "".join(segmenter.cut(simplified)) == simplified


def test_random_sentences_give_the_same_tokens_in_any_mix_of_scripts():
    rng = random.Random(1)
    corpus_words = [x for x in CORPUS.split() if x.encode("gb2312", "ignore").decode("gb2312") == x]
    vocabulary = WORD_PAIRS + [(word, word) for word in SIMPLIFIED_WORDS + corpus_words]
    sentences = [rng.choices(vocabulary, k=rng.randrange(1, 9)) for _ in range(2000)]
    text = "".join(" ".join(map(rng.choice, sentence)) + "\n" for sentence in sentences)
    expected = [" ".join(simplified for _, simplified in sentence) for sentence in sentences]
    expected = [line.translate(str.maketrans("，：？！", ",:?!")).lower() for line in expected]
    assert invoke_text(r"hmm-cut -m frozen.bin --fold --keep '\S+'", text).splitlines() == expected


def test_no_entry_applies_across_a_word_boundary(segmenter):
    text = "小沈下班以后很明显着急"
    assert "".join(segmenter.cut(text)) == text
    assert segmenter.cut("他 看 著 我 很 乾") == ["他", "看", "着", "我", "很", "干"]


def test_no_character_leaves_the_basic_multilingual_plane(fold_word):
    assert invoke_text("hmm-cut -m frozen.bin --fold", "煇\n") == "煇\n"
    assert max(fold_word("".join(map(chr, range(0x10000))))) <= "\uffff"


def test_folding_is_idempotent_and_keeps_length(fold_word):
    words = [chr(code_point) for code_point in range(0x30000)]
    words += [word for pair in WORD_PAIRS for word in pair]
    folded = list(map(fold_word, words))
    assert list(map(len, folded)) == list(map(len, words))
    assert list(map(fold_word, folded)) == folded


@pytest.mark.parametrize("method", ["spans", "search", "confidence", "names"])
def test_each_token_is_folded_independently(fold_word, method):
    plain, folding = (getattr(Segmenter(fold=fold), method) for fold in (False, True))
    for line in generate_lines(2, 300):
        expected = [(fold_word(word), *rest) for word, *rest in plain(line)]
        assert folding(line) == expected


@pytest.mark.parametrize(("options", "method"), [("-j 3", "spans"), ("--search", "search")])
def test_command_matches_the_library(segmenter, options, method):
    lines = [line.replace("\t", "") for line in generate_lines(3, 3000)]
    lines += ["".join(lines), "顯著乾淨" * 9000]  # longer than the decoder's buffer
    expected = [getattr(segmenter, method)(line) for line in lines]
    write_file("in", "\n".join(lines) + "\n")
    arrays = invoke_text(f"hmm-cut -m frozen.bin --fold --format json {options} in").split("\n")[
        :-1
    ]
    assert [[tuple(token.values()) for token in json.loads(x)] for x in arrays] == expected
    words = run_text(
        f"dd if=in bs=1001 status=none | hmm-cut -m frozen.bin --fold {options}"
    ).split("\n")[:-1]
    assert words == [" ".join(token[0] for token in tokens) for tokens in expected]


@pytest.mark.parametrize("length", [127, 128, 20000])
def test_long_word_is_the_same_in_the_command_and_the_library(length):
    word = "顯著" * length
    expected = ("显著" if len(word) <= 255 else "显着") * length
    assert Segmenter("frozen.bin", fold=True, keep=".+").cut(word) == [expected]
    assert invoke_text("hmm-cut -m frozen.bin --fold --keep .+", word) == expected + "\n"


def test_columns_and_records_match_the_library(segmenter):
    require_dependencies(modules=["pyarrow"])
    import pyarrow

    rows = [*generate_lines(4, 300), "隨著\n顯著\t乾隆"]
    expected = [segmenter.cut(row) for row in rows]
    assert pyarrow.chunked_array(segmenter.cut_column(pyarrow.array(rows))).to_pylist() == expected
    records = "".join(json.dumps({"text": row}) + "\n" for row in rows)
    lines = invoke_text("hmm-cut -m frozen.bin --fold --field text", records).split("\n")[:-1]
    assert [json.loads(line)["text"] for line in lines] == list(map(" ".join, expected))


def test_stop_words_match_in_either_script():
    rng = random.Random(5)
    for _ in range(20):
        stopped, retained = (pairs := rng.sample(WORD_PAIRS, 10))[:5], pairs[5:]
        segmenter = Segmenter(
            "frozen.bin", fold=True, keep=r"\S+", stopwords=list(map(rng.choice, stopped))
        )
        text = " ".join(map(rng.choice, pairs))
        assert segmenter.cut(text) == [simplified for _, simplified in retained]
    write_file("stop", "瞭解\n干隆\n")
    assert (
        invoke_text("hmm-cut -m frozen.bin --fold --stopwords stop", "了解 乾隆 瞭解\n") == "乾隆\n"
    )


def test_folded_gsd_matches_gsdsimp(fold_word, data_directory):
    directory = data_directory / "open/gold"
    corpora = [
        (directory / f"{x}.train.txt").read_text("utf-8").split() for x in ("gsd", "gsdsimp")
    ]
    assert sum(fold_word(a) != fold_word(b) for a, b in zip(*corpora, strict=True)) <= 20
