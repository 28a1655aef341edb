"""Training and evaluation of a part-of-speech tagger."""

import itertools
import json
import random
from pathlib import Path

import metrics
import msgpack
import pytest
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    generate_synthetic_language,
    measure_peak_memory,
    run_bytes,
    run_expecting_error,
    write_file,
)
from reference import tags_cost

from hmmtools import Segmenter, train

TAGGED_CORPUS = "河水/N 很/D 清/A\n我们/R 学习/V 中文/N\n学习/N 很/D 难/A\n" * 3
CONLLU = "".join(
    "# text\n"
    + "".join(
        "\t".join([str(i), word, "_", tag, *"______"]) + "\n"
        for i, (word, tag) in enumerate((token.split("/") for token in line.split()), 1)
    )
    + "\n"
    for line in TAGGED_CORPUS.splitlines()
)
TRAIN_COMMAND = "bmes-tag --pos | hmm-count | hmm-fit"


def generate_tagged_language(seed, lines):
    """A word's last character determines its tag, but 10% of words repeat the previous tag."""
    result = []
    for line in generate_synthetic_language(seed, lines, size=20000).splitlines():
        tokens, tag = [], "t0"
        for word in line.split():
            tag = tag if ord(word[-1]) % 10 == 0 else f"t{ord(word[-1]) % 7}"
            tokens.append(f"{word}/{tag}")
        result.append(" ".join(tokens) + "\n")
    return result


@pytest.mark.parametrize("order", [1, 2])
def test_one_model_segments_and_tags(order):
    invoke_bytes(f"{TRAIN_COMMAND} --order {order} -o m.bin", TAGGED_CORPUS)
    assert (
        invoke_text("hmm-cut -m frozen.bin --pos -m m.bin", "我们学习中文\n学习很难")
        == "我们/R 学习/V 中文/N\n学习/N 很/D 难/A\n"
    )
    assert "tags\tN A D R V\n" in invoke_text("hmm-model info m.bin")
    assert "no tag 'n'" in invoke_expecting_error("hmm-cut -m m.bin --only n", status=2)


def test_one_word_corpus_trains_a_tagger():
    write_file("in", "好/A\n")
    train("in", "m.bin", pos=True)
    assert {tag for _, tag in Segmenter("m.bin").tag("好的 ok 1")} == {"A"}


def test_corpus_formats_give_the_same_model():
    corpora = [
        CONLLU,
        "\ufeff" + TAGGED_CORPUS.replace("/", "_").replace("\n", "\r\n\r\n"),
        TAGGED_CORPUS.replace("\n", "\n\n").replace(" ", "\n").replace("/", "\t"),
        TAGGED_CORPUS.replace("河水/N 很/D", "19980101-01-001-001/m [河水/N 很/D]nt"),
    ]
    counts = invoke_bytes("bmes-tag --pos | hmm-count", TAGGED_CORPUS)
    expected = invoke_bytes("hmm-fit", counts)
    for corpus in corpora:
        write_file("in", corpus)
        train("in", "m.bin", pos=True)
        assert Path("m.bin").read_bytes() == expected, corpus
        assert invoke_bytes("bmes-tag --pos | hmm-count", corpus) == counts, corpus


def test_invalid_tagged_corpus_is_rejected():
    assert "no parts of speech" in invoke_expecting_error("bmes-tag --pos corpus.txt")
    assert ":10: '好' has no tag" in invoke_expecting_error("bmes-tag --pos", TAGGED_CORPUS + "好")
    assert "no parts of speech" in invoke_expecting_error("bmes-tag --pos --format freq", status=2)
    assert ":1: a tag has a comma" in invoke_expecting_error("bmes-tag --pos", "河水/n,v 很/d 清/a")
    assert "over 255 tags" in invoke_expecting_error(
        TRAIN_COMMAND, "".join(f"河水/t{i} 清/a\n" for i in range(300))
    )
    assert "no counts of char" in run_expecting_error(
        "bmes-tag --pos | hmm-count | grep ^w | hmm-fit", TAGGED_CORPUS
    )


def test_punctuation_is_a_valid_conllu_tag():
    rows = [("河水", "NN"), ("，", ","), ("/", "/"), ("。", ".")]
    corpus = "".join(f"{i}\t{w}\t_\t_\t{t}" + "\t_" * 5 + "\n" for i, (w, t) in enumerate(rows, 1))
    write_file("in", corpus)
    train("in", "m.bin", pos=True)
    assert Segmenter("m.bin").tag([word for word, _ in rows]) == rows
    assert invoke_text("hmm-cut -m m.bin --only ,", "河水，/。") == "，\n"


@pytest.mark.slow
def test_max_size_that_degrades_tags_is_rejected():
    rng = random.Random(51)
    tag_by_word = {
        word: rng.choice("abcdef") for word in generate_synthetic_language(51, 4000).split()
    }
    corpus = "".join(f"{word}/{tag_by_word[word]} 。/w\n" for word in tag_by_word)
    assert "of its own words wrong" in invoke_expecting_error(
        f"{TRAIN_COMMAND} --max-size 256K", corpus
    )


@pytest.mark.slow
def test_partial_counts_sum_and_respect_the_memory_budget():
    write_file("in", "".join(generate_tagged_language(43, 20000)))
    expected = run_bytes(f"< in {TRAIN_COMMAND} --max-size 2M")
    count_command = (
        "split -l 7000 --filter 'bmes-tag --pos | hmm-count -S 32M' in | sort -r > counts"
    )
    run_bytes(count_command)
    assert measure_peak_memory("hmm-fit --max-size 2M -S 40M -o m.bin counts") <= 40
    assert Path("m.bin").read_bytes() == expected and len(expected) <= 2 << 20
    assert len(run_bytes("hmm-fit --max-size 256K counts")) <= 256 << 10


@pytest.mark.slow
def test_context_and_unknown_word_suffixes_are_learned():
    lines = generate_tagged_language(44, 3000)
    write_file("gold", "".join(lines[2500:]))
    train(lines[:2500], "m.bin", pos=True)
    vocabulary = {token.split("/")[0] for token in "".join(lines[:2500]).split()}
    tag = Segmenter("m.bin").tag
    hits = {"unknown": [], "by context": []}
    for pairs in metrics.read_tagged_sentences("gold"):
        for (word, expected), (_, actual) in zip(pairs, tag([w for w, _ in pairs]), strict=True):
            if ord(word[-1]) % 10 == 0 or word not in vocabulary:
                hits["unknown" if ord(word[-1]) % 10 else "by context"].append(expected == actual)
    assert sum(hits["unknown"]) > 0.85 * len(hits["unknown"]) > 0
    assert sum(hits["by context"]) > 0.4 * len(hits["by context"]) > 0


def test_tags_minimize_the_cost_of_the_documented_tables():
    rng, words = random.Random(45), ["山", "水", "木头", "火车", "土", "金子"]
    tokens = [f"{word}/{tag}" for word in words for tag in rng.sample("abcde", 3)]
    corpus = (" ".join(rng.choices(tokens, k=6)) for _ in range(200))
    train(list(corpus), "m.bin", pos=True)
    compute_cost, tag = (
        tags_cost(msgpack.unpackb(Path("m.bin").read_bytes())),
        Segmenter("m.bin").tag,
    )
    for _ in range(40):
        line = rng.choices(words, k=rng.randint(1, 4))
        min_cost = min(
            compute_cost(line, tags) for tags in itertools.product("abcde", repeat=len(line))
        )
        assert compute_cost(line, [output_tag for _, output_tag in tag(line)]) == min_cost


def test_hmm_eval_scores_tags():
    write_file("gold", "河水/n 很/d 清/a\n山/n 高/a\n")
    write_file("gold.conllu", CONLLU)
    output = "河水/n 很/d 清/v\n山高/a\n"
    difference, _, scores = map(
        json.loads, invoke_text("hmm-eval --pos --errors --json gold", output).splitlines()
    )
    assert difference == {"line": 1, "gold": "河水/n 很/d 清/a", "output": "河水/n 很/d 清/v"}
    assert (scores["f1"], scores["pos_f1"], scores["pos_accuracy"]) == (6 / 9, 4 / 9, 2 / 3)
    assert "pos_f1\t1.0000" in invoke_text("hmm-eval --pos gold.conllu", TAGGED_CORPUS)
    assert "no parts of speech" in invoke_expecting_error(
        "hmm-eval --pos gold", "河水 很 清\n山 高\n"
    )
