"""hmm-count: counting, merging and input validation."""

import random
from collections import Counter

import pytest
from forked import invoke_expecting_error, invoke_text
from helpers import CORPUS, generate_random_corpus, run_text, write_file


def sum_counts(text):
    counts = Counter()
    for line in text.split("\n")[:-1]:
        key, _, count = line.rpartition("\t")
        counts[key] += int(count)
    return counts


def test_output_has_trigram_and_line_records():
    assert (
        run_text("hmm-count", "河\tB\r\n流\tE\r\n\r\n#\tS")
        == "^BE\t河流\t1\nBE$\t河流\t1\nline\tBE\t河流\t1\n^S$\t#\t1\nline\tS\t#\t1\n"
    )


def test_counts_match_reference_implementation():
    expected = Counter()
    labeled_text = invoke_text("bmes-tag", generate_random_corpus(1, 500, characters=20))
    for sentence in labeled_text.strip().split("\n\n"):
        items = [("", "^"), *(line.split("\t") for line in sentence.split("\n")), ("", "$")]
        text, sentence_labels = map("".join, zip(*items[1:-1], strict=True))
        expected[f"line\t{sentence_labels}\t{text}"] += 1
        for trigram in zip(items, items[1:], items[2:], strict=False):
            characters, labels = zip(*trigram, strict=True)
            expected["".join(labels) + "\t" + "".join(characters)] += 1
    counts = invoke_text("hmm-count", labeled_text)
    assert sum_counts(counts) == expected
    assert counts.count("\n") == len(expected)


def test_weight_multiplies_counts():
    assert sum_counts(invoke_text("bmes-tag corpus.txt | hmm-count --weight 3")) == sum_counts(
        invoke_text("bmes-tag | hmm-count", CORPUS * 3)
    )


def test_word_list_frequencies_become_counts():
    assert invoke_text("bmes-tag --format freq | hmm-count", "河水 5000000000\n") == (
        "^be\t河水\t5000000000\nbe$\t河水\t5000000000\n"
    )


@pytest.mark.slow
def test_table_flush_under_memory_budget_preserves_counts():
    write_file("labeled", invoke_text("bmes-tag", generate_random_corpus(2, 10000) * 2))
    flushed_counts = invoke_text("hmm-count -S 32M labeled")
    expected = invoke_text("hmm-count labeled")
    assert len(flushed_counts) > len(expected)
    assert sum_counts(flushed_counts) == sum_counts(expected)
    reduced = run_text("LC_ALL=C sort | hmm-count --merge -S 32M", flushed_counts)
    assert reduced == run_text("LC_ALL=C sort", expected)


def test_merge_sums_records_in_any_order():
    lines = run_text("cat corpus.counts corpus.counts").splitlines(keepends=True)
    random.Random(3).shuffle(lines)
    merged = invoke_text("hmm-count --merge", "".join(lines) + "\n")
    assert sum_counts(merged) == sum_counts("".join(lines))
    assert merged.count("\n") == len(lines) // 2


def test_any_option_counts_arbitrary_symbols_and_states():
    assert sum_counts(invoke_text("hmm-count --any", "the\tD\ndog\tN\n\nthe\tD\n")) == {
        "start\tD": 2,
        "emit\tD\tthe": 2,
        "step\tD\tN": 1,
        "emit\tN\tdog": 1,
    }


@pytest.mark.parametrize(
    ("options", "text", "message"),
    [
        ("", "河\tB\n流\tB\n", ":2: B follows B"),
        ("", "河\tS\n\n流\tE\n", ":3: a sentence starts with E"),
        ("", "河\tS\n流\tB\n\n", ":2: a sentence ends with B"),
        ("", "河\tS\n流\tB", ":2: a sentence ends with B"),
        ("", "河\tX\n", "--any"),
        ("", "河流\tS\n", "--any"),
        ("", CORPUS, "bmes-tag"),
        ("", "河\tB\t2\n流\tE\t3\n", ":2: the count changes"),
        ("--any", "a\tb\tc\n", ":1:"),
        ("--merge", "河\tS\n", ":1: not a line of counts"),
        ("--merge", "BBE\t河流水\t1\n", ":1: not a line of counts"),
        ("--merge", "^S$\t河\t-1\n", ":1: the last field"),
        ("--merge", f"^S$\t河\t{2**64}\n", "2**64"),
        ("--merge", f"^S$\t河\t{2**63}\n" * 2, "2**64"),
        ("--merge --weight 2", f"^S$\t河\t{2**63}\n", "2**64"),
        ("", "河" * 100000, ":1: a line of over"),
    ],
    ids=range(16),
)
def test_invalid_input_is_rejected(options, text, message):
    assert message in invoke_expecting_error(f"hmm-count {options}", text)


def test_large_counts_are_exact():
    assert (
        invoke_text("hmm-count --merge", f"^S$\t河\t{2**63}\n^S$\t河\t1\n")
        == f"^S$\t河\t{2**63 + 1}\n"
    )


@pytest.mark.parametrize("size", ["1K", "lots", "-5M", "1.5G"])
def test_invalid_buffer_size_is_usage_error(size):
    assert "--help" in invoke_expecting_error(f"hmm-count -S {size}", status=2)


def test_line_over_256_kib_is_rejected():
    assert "over 262144 bytes" in invoke_expecting_error(
        "hmm-count --merge", "start\t" + "a" * 2**19 + "\t1\n"
    )
