"""Corrections to the built-in models and to large models do not degrade other text."""

import random
import re
from collections import Counter

import metrics
import pytest
from adaptation_helpers import adapt_model, compute_max_f1_loss
from corpora import NOVEL, PKU
from forked import invoke_bytes, invoke_expecting_error
from helpers import (
    CORPUS,
    measure_peak_memory,
    run_command,
    run_text,
    write_file,
)

from hmmtools import Segmenter, train


def select_missegmented(sentences, base):
    """Return the short sentences that `base` segments incorrectly."""
    cut = Segmenter(base).cut
    return [words for words in sentences if len(words) < 16 and cut("".join(words)) != words]


def test_learned_tags_apply_only_to_their_words():
    text = "我们学习二甲双胍的研究，在图书馆看书"
    train(["口服/v 二甲双胍/药品 片/n", "的/n 图书馆/place"], "m.bin", pos=True, base="builtin")
    learned_tags, segmenter = {"二甲双胍": "药品", "的": "n", "图书馆": "place"}, Segmenter("m.bin")
    base_tags = Segmenter().tag(segmenter.cut(text))
    assert segmenter.tag(text) == [(word, learned_tags.get(word, tag)) for word, tag in base_tags]
    assert (
        run_text("hmm-cut -m m.bin --only 药品,n -u <(echo 图书馆 ns)", text) == "二甲双胍 的 书\n"
    )


def test_tagger_selects_among_known_learned_tags_by_context():
    corpus = ["研究/v 苹果/brand", "研究/vn 苹果/brand 苹果/n"]
    train(corpus, "m.bin", pos=True, base="builtin")
    assert Segmenter("m.bin").tag("苹果") == [("苹果", "brand")]
    for text in "他们研究语言", "他的研究很重要":
        assert Segmenter("m.bin").tag(text) == Segmenter().tag(text)


def test_pruned_model_keeps_corrections_or_reports_required_size():
    sentence = "我 们 是 学 生 ， 喝 杨枝甘露"
    write_file("counts", invoke_bytes("bmes-tag | hmm-count", sentence))
    message = invoke_expecting_error("hmm-fit --base builtin --max-size 1558K counts")
    required_size = re.search(r"needs (\d+K)", message)[1]
    invoke_bytes(f"hmm-fit --base builtin --max-size {required_size} -o m.bin counts")
    assert Segmenter("m.bin").cut(sentence.replace(" ", "")) == sentence.split()
    text = CORPUS.replace(" ", "").split()
    assert metrics.compute_word_f1(list(map(Segmenter().cut, text)), Segmenter("m.bin").cut) > 0.95


@pytest.mark.parametrize("term_count", [300, 500])
def test_terms_in_a_template_keep_f1(data_directory, term_count):
    entries = (row[0] for row in metrics.read_sentences(data_directory / "open/lexicon/thuocl.txt"))
    terms = random.Random(term_count).sample(list(filter(metrics.is_han, entries)), term_count)
    corpus = [["这", "是", term, "。"] for term in terms]
    assert (
        compute_max_f1_loss(
            corpus,
            term_count,
            metrics.read_sentences(data_directory / PKU),
            "builtin",
            seed_count=1,
        )
        < 0.002
    )
    assert metrics.compute_word_f1(corpus, Segmenter("m.bin").cut) > 0.99


@pytest.mark.parametrize("sentence", ["这 是 螺蛳粉店 。", "他 不是 学生 。", "我 们 是 学 生 。"])
def test_heavily_weighted_sentence_keeps_f1(data_directory, sentence):
    invoke_bytes("bmes-tag | hmm-count --weight 10000 | hmm-fit --base builtin -o m.bin", sentence)
    gold = metrics.read_sentences(data_directory / PKU)
    base_f1 = metrics.compute_word_f1(gold, Segmenter().cut)
    assert metrics.compute_word_f1(gold, Segmenter("m.bin").cut) > base_f1 - 0.002


@pytest.mark.parametrize("sample_size", [1, 3, 10, 30])
@pytest.mark.parametrize("use_custom_base", [False, True])
def test_domain_corrections_keep_f1(data_directory, peoples_daily, sample_size, use_custom_base):
    base = peoples_daily / "pd.bin" if use_custom_base else "builtin"
    sentences = select_missegmented(metrics.read_sentences(data_directory / NOVEL), base)
    assert (
        compute_max_f1_loss(
            sentences, sample_size, metrics.read_sentences(data_directory / PKU), base
        )
        < 0.002
    )


@pytest.mark.parametrize("sample_size", [1, 2])
@pytest.mark.parametrize("use_custom_base", [False, True])
def test_few_treebank_sentences_keep_f1(
    data_directory, peoples_daily, sample_size, use_custom_base
):
    base = peoples_daily / "pd.bin" if use_custom_base else "builtin"
    sentences = metrics.read_sentences(data_directory / "open/gold/gsdsimp.train.txt")
    assert (
        compute_max_f1_loss(
            sentences, sample_size, metrics.read_sentences(data_directory / PKU), base
        )
        < 0.002
    )


def test_thai_corrections_keep_f1(data_directory):
    sentences, gold = (
        metrics.read_sentences(data_directory / f"open/gold/th_tud.{x}.txt")
        for x in ("train", "test")
    )
    train(sentences[:2000], "base.bin")
    missegmented = select_missegmented(sentences[2000:], "base.bin")
    for sample_size in 1, 3, 10, 30:
        assert compute_max_f1_loss(missegmented, sample_size, gold, "base.bin") < 0.002, sample_size


def test_word_learned_from_one_sentence_is_recalled_elsewhere(data_directory):
    gold, rng = metrics.read_sentences(data_directory / NOVEL), random.Random(37)
    counts, spans = Counter(word for words in gold for word in words), Segmenter().spans
    repeated = [word for word, count in counts.items() if count > 3 and word[1:]]
    missegmented = [
        word for word in repeated if metrics.compute_term_recall(gold, {word}, spans) < 0.2
    ]
    training = [rng.choice([words for words in gold if word in words]) for word in missegmented]
    held_out = [words for words in gold if words not in training]
    assert (
        metrics.compute_term_recall(
            held_out, set(missegmented), adapt_model(training, "builtin").spans
        )
        > 0.85
    )


@pytest.mark.parametrize("domain_path", [NOVEL, "open/gold/gcdt_wiki.train.txt"])
def test_500_domain_sentences_keep_f1(data_directory, domain_path):
    sentences = metrics.read_sentences(data_directory / domain_path)
    assert (
        compute_max_f1_loss(
            sentences, 500, metrics.read_sentences(data_directory / PKU), "builtin", seed_count=2
        )
        < 0.005
    )


@pytest.mark.slow
def test_adapting_the_built_in_model_stays_within_the_budget_that_it_asks_for():
    command, size = "hmm-fit --base builtin -o m.bin corpus.counts", 32
    while (result := run_command(f"{command} -S {size}M")).returncode:
        size = int(re.search(rb"at least -S (\d+)M", result.stderr)[1])
    assert measure_peak_memory(f"{command} -S {size}M") <= size
