"""The built-in tagger, and taggers trained on real corpora."""

import itertools
from pathlib import Path

import metrics
import msgpack
from helpers import (
    measure_peak_memory,
    run_bytes,
    run_text,
)

import hmmtools
from hmmtools import Segmenter

TRAIN_COMMAND = "bmes-tag --pos | hmm-count | hmm-fit"


EXAMPLES = [
    "王小明/nr 在/p 北京/ns 买/v 了/u 三/m 本/q 书/n 。/w",
    "王小明/nr 在/p 北京/ns 買/v 了/u 三/m 本/q 書/n 。/w",
    "我/r 很/d 喜欢/v Zqxwv/eng 和/c 36.8/m 🎉/w",
    "他们/r 研究/v 语言/n",
    "孩子/n 们/k 喜欢/v 老师/n",
    "他/r 的/u 研究/vn 很/d 重要/a",
]


def test_builtin_tagger_tags_examples():
    sentences = [[tuple(token.split("/")) for token in line.split()] for line in EXAMPLES]
    texts = ["".join(word for word, _ in pairs) for pairs in sentences]
    assert run_text("hmm-cut --pos", "\n".join(texts)).splitlines() == EXAMPLES
    for text, pairs in zip(texts, sentences, strict=True):
        assert hmmtools.tag(text) == hmmtools.tag([word for word, _ in pairs]) == pairs


def test_model_without_tagger_uses_the_builtin_tagger():
    assert run_text("hmm-cut -m small.bin --pos", "我们学习") == "我们/r 学习/v\n"


def test_builtin_tagger_accuracy_exceeds_minimum(data_directory, peoples_daily):
    news = metrics.read_tagged_sentences(peoples_daily / "pd.pos")
    pairs = list(metrics.align_character_tags(metrics.get_test_split(news), hmmtools.tag))
    assert metrics.compute_class_accuracy(pairs) > 0.875
    assert metrics.compute_tag_f1(pairs, "nr") > 0.89 and metrics.compute_tag_f1(pairs, "ns") > 0.87
    treebank = metrics.read_tagged_sentences(data_directory / "open/gold/gsdsimp.test.conllu")
    assert (
        metrics.compute_class_accuracy(list(metrics.align_character_tags(treebank, hmmtools.tag)))
        > 0.785
    )


def test_memory_budget_holds_for_real_tagged_counts(peoples_daily):
    run_bytes(f"bmes-tag --pos {peoples_daily}/pd.pos | hmm-count > counts")
    assert measure_peak_memory("hmm-fit -S 40M --max-size 3M -o m.bin counts") <= 40


def test_peoples_daily_tagger_accuracy_exceeds_minimum(peoples_daily):
    news = metrics.read_tagged_sentences(peoples_daily / "pd.pos")
    train_split = f"grep . {peoples_daily}/pd.pos | head -n {len(news) * 9 // 10}"
    run_bytes(f"{train_split} | {TRAIN_COMMAND} --order 1 -o m.bin")
    assert (
        metrics.compute_tag_accuracy(metrics.get_test_split(news), Segmenter("m.bin").tag) > 0.962
    )


def test_builtin_hash_table_has_no_long_probe_sequences():
    """The lookup of an unknown word scans a whole run of occupied slots."""
    fields = msgpack.unpackb((Path(hmmtools.__file__).parent / "data/tags.bin").read_bytes())
    is_occupied = map(bool, memoryview(fields["pos_slots"]).cast("I"))
    assert max(len(list(run)) for _, run in itertools.groupby(is_occupied)) < 500
