"""The training pipeline produces accurate models of synthetic languages."""

import random

import pytest
from forked import invoke_bytes, invoke_text
from helpers import compute_f1, generate_synthetic_language, write_file


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "min_f1"),
    [("", 0.9), ("--plain", 0.9), ("--max-size 256K", 0.8), ("--order 1", 0.5)],
)
def test_synthetic_language_reaches_min_f1(options, min_f1):
    text = generate_synthetic_language(22, 4500).splitlines(True)
    write_file("train", "".join(text[:4000]))
    write_file("gold", "".join(text[4000:]))
    invoke_bytes(f"bmes-tag train | hmm-count | hmm-fit {options} -o m.bin")
    assert compute_f1("gold", "-m m.bin") > min_f1


def test_model_generalizes_to_unseen_words():
    first, last = "山水木火土金日月", "东西南北春夏秋冬"
    rng = random.Random(23)
    words = [a + b for a in first for b in last if first.index(a) != last.index(b)]
    corpus = "".join(" ".join(rng.choices([*words, *"的了"], k=9)) + "\n" for _ in range(300))
    invoke_bytes("bmes-tag | hmm-count | hmm-fit -o m.bin", corpus)
    assert invoke_text("hmm-cut -m m.bin", "山东水西的木南") == "山东 水西 的 木南\n"
