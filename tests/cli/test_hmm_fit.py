"""hmm-fit: estimation, determinism and output files."""

import math
import os
import pty
import random
from itertools import batched
from pathlib import Path

import msgpack
import pytest
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    CORPUS,
    compute_f1,
    run_bytes,
    run_expecting_error,
    start_process,
    write_file,
)


@pytest.mark.parametrize("options", ["", "--plain"])
def test_model_reproduces_its_training_corpus(options):
    invoke_bytes(f"hmm-fit {options} -o m.bin corpus.counts")
    assert compute_f1("corpus.txt", "-m m.bin") == 1


def test_plain_option_changes_the_model():
    assert invoke_bytes("hmm-fit --plain corpus.counts") != invoke_bytes("hmm-fit corpus.counts")


@pytest.mark.parametrize("options", ["", "--order 1", "--base frozen.bin"])
def test_model_is_independent_of_record_order_and_sharding(options):
    shards = map("".join, batched(CORPUS.splitlines(keepends=True), 7, strict=False))
    counts = "".join(invoke_text("bmes-tag | hmm-count", shard) for shard in shards)
    lines = counts.splitlines(keepends=True)
    random.Random(5).shuffle(lines)
    assert invoke_bytes(f"hmm-fit {options}", "".join(lines)) == invoke_bytes(
        f"hmm-fit {options} corpus.counts"
    )


def test_first_order_model_has_expected_probabilities():
    packed = invoke_bytes(
        "bmes-tag | hmm-count | hmm-fit --order 1", "河水 。 山 高\n清 。 大海\n" * 100
    )
    model = msgpack.unpackb(packed)
    hmm = model["hmm"]
    assert (model["format"], model["version"], model["order"]) == ("hmmtools-model", 2, 1)
    assert "pairs" not in model
    assert hmm["start"] == pytest.approx({"B": math.log(0.5), "S": math.log(0.5)})
    valid_transitions = {"B": {"M", "E"}, "M": {"M", "E"}, "E": {"B", "S"}, "S": {"B", "S"}}
    assert {tag: set(row) for tag, row in hmm["transition"].items()} == valid_transitions
    assert math.exp(hmm["transition"]["B"]["E"]) == pytest.approx(1, abs=1e-3)
    assert math.exp(hmm["emission"]["S"]["。"]) == pytest.approx(0.4, abs=1e-2)
    for tag, row in hmm["emission"].items():
        unseen_probability = (8 + 1 - len(row)) * math.exp(hmm["unseen"][tag])
        assert sum(map(math.exp, row.values())) + unseen_probability == pytest.approx(1)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize(
    "corpus", ["好\n", "大海\n", "大海 \0 蓝色\n", "a 1 。\n", "\U0010fffd \U000e0100\n"]
)
def test_model_of_degenerate_corpus_loads(corpus, order):
    invoke_bytes(f"bmes-tag | hmm-count | hmm-fit --order {order} -o m.bin", corpus)
    assert invoke_text("hmm-cut -m m.bin", "大海蓝色").replace(" ", "") == "大海蓝色\n"


def test_word_list_trains_alone_and_with_corpus():
    write_file("list", "月牙泉 50\n旁边 80\n有 900\n竹笛\n")
    write_file("list.counts", invoke_bytes("bmes-tag --format freq list | hmm-count"))
    for counts in "list.counts", "list.counts corpus.counts":
        invoke_bytes(f"hmm-fit -o m.bin {counts}")
        assert invoke_text("hmm-cut -m m.bin", "月牙泉旁边有竹笛") == "月牙泉 旁边 有 竹笛\n"


def test_thai_corpus_trains():
    corpus = "ฉัน กิน ข้าว\nเขา กิน น้ำ\nฉัน ไป โรงเรียน\nเขา ไป ตลาด\n"
    invoke_bytes("bmes-tag | hmm-count | hmm-fit -o m.bin", corpus)
    assert invoke_text("hmm-cut -m m.bin", "เขากินข้าว") == "เขา กิน ข้าว\n"


def test_traditional_and_fullwidth_forms_are_folded_for_lookup_only():
    assert (
        invoke_text("hmm-cut -m small.bin", "我們在圖書館學習第３層")
        == "我們 在 圖書館 學習 第 ３ 層\n"
    )


def test_output_is_replaced_atomically(tmp_path):
    write_file("m.bin", "old")
    before = set(tmp_path.iterdir())
    run_expecting_error("hmm-fit -o m.bin", "junk\n")
    assert "m.bin: File too large" in run_expecting_error(
        "ulimit -f 8; hmm-fit -o m.bin corpus.counts"
    )
    assert Path("m.bin").read_text() == "old" and set(tmp_path.iterdir()) == before
    run_bytes("ln -s m.bin link; hmm-fit -o link corpus.counts")
    assert Path("m.bin").read_bytes() == run_bytes("hmm-fit -o /dev/stdout corpus.counts")
    assert Path("link").is_symlink()


def test_terminal_output_is_rejected():
    master_fd, slave_fd = pty.openpty()
    with start_process("hmm-fit", "corpus.counts", stdout=slave_fd) as process:
        assert b"terminal" in process.stderr.read()
    assert process.returncode == 2
    os.close(master_fd)
    os.close(slave_fd)


def test_arbitrary_state_counts_require_order_1():
    write_file("any.counts", invoke_text("hmm-count --any", "the\tD\ndog\tN\n\na\tD\ncat\tN\n"))
    assert "--order 1" in invoke_expecting_error("hmm-fit any.counts")
    assert "fit them apart" in invoke_expecting_error("hmm-fit --order 1 any.counts corpus.counts")
    assert "fit them apart" in invoke_expecting_error("hmm-fit --order 1 corpus.counts any.counts")
    invoke_bytes("hmm-fit --order 1 -o m.bin any.counts")
    assert invoke_text("hmm-decode -m m.bin", "a fox\n").startswith("D N\t")
    assert "hmm-decode" in invoke_expecting_error("hmm-cut -m m.bin")


def test_count_overflow_is_rejected():
    assert invoke_bytes("hmm-fit", f"^S$\t河\t{2**63}\n^S$\t水\t{2**62}\n")
    assert "2**64" in invoke_expecting_error("hmm-fit", f"^S$\t河\t{2**63}\n^S$\t水\t{2**63}\n")


def test_output_path_equal_to_input_is_rejected():
    write_file("a.counts", counts := Path("corpus.counts").read_bytes())
    assert "also the output" in invoke_expecting_error("hmm-fit a.counts -o a.counts")
    assert "also the output" in run_expecting_error("hmm-fit -o a.counts < a.counts")
    assert Path("a.counts").read_bytes() == counts


def test_max_size_error_names_no_file():
    labeled_text = "".join(f"w{i}\tS{i % 3}\n" for i in range(40000))
    message = invoke_expecting_error(
        "hmm-count --any | hmm-fit --order 1 --max-size 256K", labeled_text
    )
    assert message.startswith("hmm-fit: the model needs")
