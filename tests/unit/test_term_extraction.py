"""Counting and ranking of terms, keywords and new words."""

import math
import random
import struct

import pytest
from term_samples import TEMPLATES

from hmmtools import Segmenter
from hmmtools.terms import new_words, weights
from hmmtools.terms._new_word_statistics import EdgeWord, NewWordFeatures
from hmmtools.terms._term_statistics import TermCollector, select_top_candidates
from hmmtools.terms.extractor import TermExtractor


def test_no_keyword_is_substring_of_another():
    rng, words = random.Random(46), "电池 屏幕 键盘 价格 质量 的 ， 散热 系统".split()
    segmenter, keyword_count = Segmenter("frozen.bin"), 0
    for _ in range(200):
        actual = segmenter.keywords("".join(rng.choices(words, k=rng.randint(1, 30))))
        assert all(sum(term in other for other in actual) == 1 for term in actual)
        keyword_count += len(actual)
    assert keyword_count > 200


def test_earlier_position_increases_weight():
    for first, second in ("葡萄", "樱桃"), ("樱桃", "葡萄"):
        weights = Segmenter("frozen.bin").keyword_weights(f"{first}，{'是的，' * 30}{second}。")
        assert weights[first] == 1 > 3 * weights[second]


def test_weights_are_proportional_to_counts():
    text = "是的，" * 100 + "葡萄，" * 400 + "樱桃，" * 100
    assert Segmenter("frozen.bin").keyword_weights(text)["樱桃"] == pytest.approx(0.25, rel=0.01)


def test_new_word_requires_three_occurrences():
    lines = [template.format("锚框") for template in TEMPLATES]
    assert Segmenter("frozen.bin").terms(lines[:2], new=True) == []
    assert Segmenter("frozen.bin").terms(lines[:3], new=True) == [("锚框", 3)]


def test_fragment_of_term_is_excluded():
    text = [template.format("鲲饺锚框") for template in TEMPLATES] * 2
    actual = (
        dict(Segmenter("frozen.bin").terms(text)),
        dict(Segmenter("frozen.bin").terms(text, new=True)),
    )
    assert "鲲饺锚框" in actual[0] and not {"鲲饺", "锚框"} & {*actual[0], *actual[1]}


@pytest.mark.parametrize("separator", ["，", "的"])
@pytest.mark.parametrize("offset", range(15340, 15347))
def test_term_at_decode_buffer_boundary_is_counted(offset, separator):
    text = "，" * offset + f"卷积神经网络{separator}" * 300
    assert Segmenter("frozen.bin").terms(text, 1) == [("卷积神经网络", 300)]


def test_surface_form_is_first_in_text_regardless_of_block_order():
    extractor = TermExtractor(Segmenter("frozen.bin")._segmenter_state)
    collector, candidates = TermCollector(extractor._weights), extractor._create_finder()
    early, late = "圖書館很大。\n".encode(), "图书馆很大。\n".encode()
    saved_words = {}
    for data in late, early:
        candidates.saved_words = saved_words[data] = bytearray()
        records = bytes(collector.count_candidates(candidates, data))
    collector.select_candidates(select_top_candidates([records], 3, 10))
    for data, block_index in (late, 7), (early, 2), (late, 9):
        collector.collect_statistics(candidates, bytes(saved_words[data]), block_index)
    assert ("圖書館", 3) in [actual[:2] for actual in collector.get_results()]


def test_more_frequent_substring_lowers_new_word_score():
    edge_word = EdgeWord(
        size=1,
        surprisal=12,
        coarse_tag=1,
        fraction=1,
        character_surprisal=12,
        branching_entropy=1,
        max_neighbor_ratio=0,
    )
    longer = NewWordFeatures("向玄骨", 3, 1, 1, 0, 0.9, 1, (edge_word, edge_word))
    candidates = [longer, longer._replace(term="玄骨", occurrences=30)]
    (_, features), _ = new_words.compute_all_features(lambda: iter(candidates))
    assert features["commoner part"] == pytest.approx(math.log(10))
    assert weights.load_weights("new words")["commoner part"] < 0


@pytest.mark.parametrize("max_count", [1, 2, 77, 1000])
def test_top_candidates_are_those_of_a_full_sort(max_count):
    """All have the same surprisal, so their counts rank them."""
    counts = random.Random(max_count).sample(range(1, 10_000), 500)
    records = b"".join(struct.pack("<QQ", key << 8 | 40, n) for key, n in enumerate(counts))
    expected = sorted(range(len(counts)), key=counts.__getitem__)[-max_count:]
    assert sorted(select_top_candidates([records], 1000, max_count).keys) == sorted(expected)
