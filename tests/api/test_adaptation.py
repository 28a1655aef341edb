"""Adaptation of a base model: corrections are local, unless new_standard is set."""

import pickle
import random
from itertools import pairwise

import metrics
import pytest
from adaptation_helpers import adapt_model, compute_max_f1_loss
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    generate_synthetic_language,
    write_file,
)

from hmmtools import HmmError, Segmenter, train
from hmmtools.model.model_file import Model
from hmmtools.training import adaptation


@pytest.mark.parametrize("sentence", ["我 喜欢 自然语言处理 。", "他 在 星河 湾 喝 茶 。"])
def test_sentence_is_learned_and_other_text_is_unchanged(sentence):
    cut = adapt_model([sentence], "frozen.bin").cut
    assert cut(sentence.replace(" ", "")) == sentence.split()
    text = CORPUS.replace(" ", "").replace("茶", "")
    assert cut(text) == Segmenter("frozen.bin").cut(text)


def test_learned_word_applies_in_other_sentences():
    assert adapt_model(["小红书 上 种草 的"], "frozen.bin").cut("我刷小红书") == [
        "我",
        "刷",
        "小红书",
    ]


def test_plain_with_base_is_a_usage_error():
    command = "hmm-fit --plain --base frozen.bin corpus.counts"
    assert "--plain" in invoke_expecting_error(command, status=2)


@pytest.mark.slow
@pytest.mark.parametrize("plain", [False, True])
def test_few_sentences_of_another_standard_keep_f1(plain):
    text = [line.split() for line in generate_synthetic_language(35, 3600).splitlines()]
    train(text[:3000], "base.bin", plain=plain)
    joined = [[a + b for a, b in zip(s[::2], s[1::2], strict=True)] for s in text[3000:3100]]
    for sample_size in 1, 2, 10:
        loss = compute_max_f1_loss(joined, sample_size, text[3100:], "base.bin", seed_count=4)
        assert loss < 0.004, sample_size


@pytest.mark.slow
def test_new_standard_is_learned_from_a_large_corpus():
    """In the new standard, the first character of each word is a separate word."""
    lines = generate_synthetic_language(36, 4000).splitlines()
    converted = [" ".join(f"{word[0]} {word[1:]}" for word in line.split()) for line in lines]
    train(lines[:3000], "base.bin")
    gold = [line.split() for line in converted[3500:]]
    train(converted[3000:3500], "m.bin", base="base.bin", new_standard=True)
    assert metrics.compute_word_f1(gold, Segmenter("m.bin").cut) > 0.8
    assert metrics.compute_word_f1(gold, Segmenter("base.bin").cut) < 0.3


def test_only_new_standard_changes_the_first_order_model():
    def compute_log_likelihood(model):
        return float(invoke_text(f"hmm-decode -m {model} --forward", "鱼鱼鱼鱼"))

    text = "".join(f"鱼 {line}\n" for line in generate_synthetic_language(49, 300).splitlines())
    write_file("counts", invoke_bytes("bmes-tag --format words | hmm-count", text))
    invoke_bytes("hmm-fit --base small.bin -o local.bin counts")
    invoke_bytes("hmm-fit --base small.bin --new-standard -o new.bin counts")
    assert (
        compute_log_likelihood("local.bin")
        == compute_log_likelihood("small.bin")
        < compute_log_likelihood("new.bin") - 10
    )


@pytest.mark.parametrize(
    "corpus",
    [
        "我 们 是 学 生 。\n" * 5000,
        "".join(f"这 是 {term} 。\n" for term in generate_synthetic_language(50, 400).split()),
        generate_synthetic_language(50, 400).replace(" ", "\n"),
        generate_synthetic_language(50, 10),
    ],
    ids=["one sentence", "a template", "lone words", "ten sentences"],
)
def test_new_standard_rejects_small_or_uniform_corpus(corpus):
    write_file("in", corpus)
    with pytest.raises(HmmError, match="too small or too uniform"):
        train("in", "m.bin", format="words", base="small.bin", new_standard=True)


def test_new_standard_errors_reach_the_command():
    command = "hmm-fit --new-standard corpus.counts"
    assert "too small or too uniform" in invoke_expecting_error(f"{command} --base small.bin")
    assert "base" in invoke_expecting_error(command, status=2)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_text_without_a_corrected_bigram_is_unchanged(seed):
    rng, base = random.Random(seed), "builtin" if seed < 3 else "small.bin"
    known_characters = sorted(set(CORPUS.replace(" ", "").replace("\n", "")))
    characters = [
        *rng.sample(known_characters, 25),
        *"丄丅丆丏丒0123abc，。",
    ]  # 丄丅丆丏丒 are unknown

    def generate_words(count):
        return ["".join(rng.choices(characters, k=rng.randint(1, 5))) for _ in range(count)]

    prefix, suffix = generate_words(rng.randrange(3)), generate_words(rng.randrange(3))
    corpus = [
        " ".join([*prefix, *generate_words(rng.randint(1, 4)), *suffix]) for _ in range(seed + 1)
    ]
    count = f"hmm-count --weight {rng.choice([1, 30, 1000])}"
    text = "\n".join(corpus * rng.choice([1, 5]))
    invoke_bytes(f"bmes-tag --format words | {count} | hmm-fit --base {base} -o m.bin", text)
    corrected_bigrams = {bigram for line in corpus for bigram in pairwise(line.replace(" ", ""))}
    unrelated_texts = [
        x
        for x in map("".join, map(generate_words, [2] * 3000))
        if corrected_bigrams.isdisjoint(pairwise(x))
    ]
    base_segmenter, adapted_segmenter = Segmenter(base), Segmenter("m.bin")
    assert len(unrelated_texts) > 300 and list(map(adapted_segmenter.cut, unrelated_texts)) == list(
        map(base_segmenter.cut, unrelated_texts)
    )
    lines = [line.replace(" ", "") for line in corpus]
    assert list(map(adapted_segmenter.cut, lines)) != list(map(base_segmenter.cut, lines))


def test_learned_long_word_does_not_change_its_substrings():
    cut, base_cut = (
        adapt_model(["中国人民银行 发布 公告 。"], "frozen.bin").cut,
        Segmenter("frozen.bin").cut,
    )
    assert cut("他在中国人民银行工作") == ["他", "在", "中国人民银行", "工作"]
    for text in "中国人民很伟大", "人民银行的公告", "中国人很多":
        assert cut(text) == base_cut(text)


def test_ambiguous_word_follows_its_training_context():
    sentences = ["他 的 山 水 很 清", "画 山水 的 人"]
    cut = adapt_model(sentences, "small.bin").cut
    assert [" ".join(cut(line.replace(" ", ""))) for line in sentences] == sentences


def test_learned_words_persist_until_a_later_adaptation_splits_them():
    train(["去 星河 月牙 湾", "去 云端账本 和 雪豹谷底"], "first-round.bin", base="small.bin")
    cut = pickle.loads(pickle.dumps(adapt_model(["到 雪豹 谷底"], "first-round.bin"))).cut
    assert "云端账本" in cut("我的云端账本") and cut("到雪豹谷底") == ["到", "雪豹", "谷底"]
    assert "云端账本" not in Segmenter("m.bin").without_words("云端账本").cut("我的云端账本")


def test_most_frequent_trigrams_are_learned_when_over_the_limit(monkeypatch):
    monkeypatch.setattr(adaptation, "MAX_TRIGRAMS", 30)
    rare = generate_synthetic_language(41, 30).splitlines()
    cut = adapt_model([*rare, *["他 在 星河 湾 喝 茶 。"] * 5, "雪豹 谷底 下"], "frozen.bin").cut
    expected = "他 在 星河 湾 喝 茶 。".split()
    assert cut("".join(expected)) == expected != Segmenter("frozen.bin").cut("".join(expected))


@pytest.mark.slow
def test_unrelated_sentences_do_not_change_the_learned_words():
    rng, alphabet = random.Random(1), [chr(0x3400 + i) for i in range(100)]
    unrelated = [rng.choices(alphabet, k=40) for _ in range(11000)]  # over 300,000 trigrams
    train(
        [["来", "一", "杯", "杨枝甘露", "。"], *unrelated],
        "m.bin",
        base="frozen.bin",
        format="words",
    )
    assert "杨枝甘露" in Model.load("m.bin").lexicon.words
