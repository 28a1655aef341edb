"""Models and counts in earlier formats still load. tests/data/README describes the files."""

import json
import math
import struct
import zlib
from pathlib import Path

import msgpack
import pytest
from forked import invoke_bytes, invoke_text
from helpers import (
    CORPUS,
    DATA_DIRECTORY,
    write_file,
)
from reference import (
    enumerate_segmentations,
    get_boundaries,
    load_trigram_scorer,
    make_ngram_reader,
)

from hmmtools import Segmenter

FIRST_LINES = "".join(CORPUS.splitlines(True)[:5])


def test_model_of_format_1_loads():
    assert (
        invoke_text(f"hmm-cut -m {DATA_DIRECTORY}/v1.bin", FIRST_LINES.replace(" ", ""))
        == FIRST_LINES
    )
    assert "training_symbols\t61\n" in invoke_text(f"hmm-model info {DATA_DIRECTORY}/v1.bin")
    assert invoke_text(f"hmm-decode -m {DATA_DIRECTORY}/v1.bin", "图书馆").startswith("B M E\t")


def test_model_of_format_1_keeps_every_cost_vector():
    compute_cost, cut = (
        load_trigram_scorer(DATA_DIRECTORY / "v1.bin"),
        Segmenter(DATA_DIRECTORY / "v1.bin").cut,
    )
    text = "".join(FIRST_LINES.split())
    for line in (text[offset : offset + 7] for offset in range(len(text) - 7)):
        assert compute_cost(line, get_boundaries(cut(line))) == min(
            compute_cost(line, boundaries) for boundaries in enumerate_segmentations(line)
        )
    stored = struct.iter_unpack(
        "<4H8s", msgpack.unpackb((DATA_DIRECTORY / "v1.bin").read_bytes())["slots"]
    )
    cost_vectors = {slot[1:4]: slot[4] for slot in stored if any(slot[4])}
    invoke_bytes(f"hmm-fit --base {DATA_DIRECTORY}/v1.bin -o m.bin", "^S$\t好\t1\n")
    read_ngram = make_ngram_reader(msgpack.unpackb(Path("m.bin").read_bytes()))
    assert {key: read_ngram(*key) for key in cost_vectors} == cost_vectors


def test_model_of_format_2_loads():
    assert (
        invoke_text(f"hmm-cut -m {DATA_DIRECTORY}/v2.bin", FIRST_LINES.replace(" ", ""))
        == FIRST_LINES
    )


def test_counts_of_format_1_are_read():
    assert invoke_bytes(f"hmm-fit {DATA_DIRECTORY}/v1.counts") == invoke_bytes(
        "bmes-tag | hmm-count | hmm-fit", FIRST_LINES
    )


def test_counts_of_version_0_6_keep_their_tags_and_sentences():
    """Only the line record of its sentence can teach a model to split 21."""
    invoke_bytes(f"hmm-fit --base frozen.bin -o m.bin {DATA_DIRECTORY}/release-0.6.counts")
    assert ("星河湾", "place") in Segmenter("m.bin").tag("我们去星河湾")
    assert Segmenter("m.bin").cut("比分是21。") == ["比分", "是", "2", "1", "。"]


def test_expected_counts_of_version_0_6_keep_their_states():
    path = DATA_DIRECTORY / "release-0.6-expected.counts"
    hmm = json.loads(invoke_text(f"hmm-fit --order 1 {path} | hmm-model dump"))
    assert hmm["states"] == ["fair", "bent"]
    assert math.exp(hmm["transition"]["fair"]["bent"]) == pytest.approx(2 / 13)


def test_entity_model_of_version_0_6_keeps_its_entities_and_probabilities():
    compressed = (DATA_DIRECTORY / "release-0.6-entities.bin.zlib").read_bytes()
    write_file("m.bin", zlib.decompress(compressed))
    text = "王小明在北京用Braun IRT 6520测量，开了左氧米松"
    assert json.loads(invoke_text("hmm-ner -m m.bin --confidence", text))["entities"] == [
        [7, 21, "device type", pytest.approx(0.9116, abs=1e-3)],
        [26, 30, "DRUG", pytest.approx(0.8726, abs=1e-3)],
    ]
    output = invoke_text("hmm-cut -m m.bin --names --pos", "医生开了头孢沙星")
    assert output == "医生/n 开/v 了/u 头孢沙星/DRUG\n"


def test_adapted_model_of_version_0_7_keeps_its_tags_and_probabilities():
    write_file("m.bin", zlib.decompress((DATA_DIRECTORY / "release-0.7.bin.zlib").read_bytes()))
    segmenter = Segmenter("m.bin")
    assert segmenter.tag("我们去星河湾") == [("我们", "r"), ("去", "v"), ("星河湾", "place")]
    probabilities = [token[3] for token in segmenter.confidence("我们去星河湾的图书馆")]
    assert probabilities == pytest.approx([0.9987, 0.9999, 0.921, 0.9186, 0.9926], abs=1e-3)
