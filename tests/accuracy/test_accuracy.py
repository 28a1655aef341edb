"""Minimum scores, slightly below those in hmmtools-figures(7). These tests need HMMTOOLS_DATA."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import metrics
import pytest
from corpora import CITYU, GSD, MSR, PKU, THAI
from helpers import compute_f1, compute_scores, require_dependencies, run_bytes, write_file

from hmmtools import Segmenter, train


@pytest.mark.parametrize(
    ("gold_path", "min_score", "max_crossing_rate"),
    [(PKU, 0.934, 1.2), (MSR, 0.876, 1.2), (CITYU, 0.914, 2.4), (f"{GSD}.test.txt", 0.845, 2.7)],
)
def test_builtin_model_f1_and_crossing_rate(
    data_directory, gold_path, min_score, max_crossing_rate
):
    scores = compute_scores(data_directory / gold_path)
    assert scores["f1"] > min_score and scores["crossing_per_1000"] < max_crossing_rate


def test_idiom_recall(data_directory):
    assert (
        metrics.compute_idiom_recall(
            data_directory / "open/lexicon/thuocl_idioms.txt", Segmenter().cut
        )
        > 0.97
    )


@pytest.mark.parametrize(
    ("options", "min_score"),
    [("", 0.954), ("--plain", 0.949), ("--order 1", 0.812), ("--max-size 1M", 0.942)],
)
def test_peoples_daily_model_f1(data_directory, peoples_daily, options, min_score):
    model = "m.bin" if options else peoples_daily / "pd.bin"
    if options:
        run_bytes(f"hmm-fit {options} -o {model} {peoples_daily}/pd.counts")
    assert compute_f1(data_directory / PKU, f"-m {model}") > min_score


@pytest.mark.parametrize(("name", "min_score"), [(GSD, 0.943), (THAI, 0.888)])
def test_treebank_model_f1(data_directory, name, min_score):
    run_bytes(f"bmes-tag {data_directory}/{name}.train.txt | hmm-count | hmm-fit -o m.bin")
    assert compute_f1(f"{data_directory}/{name}.test.txt", "-m m.bin") > min_score


@cache
def compute_builtin_f1(gold_path):
    return compute_f1(gold_path)


def compute_adaptation_f1_delta(source_command, gold, tag_options=""):
    """Return the change in F1 from adapting the built-in model to a command's output."""
    run_bytes(
        f"{source_command} | bmes-tag {tag_options} | hmm-count | hmm-fit --base builtin -o m.bin"
    )
    return compute_f1(gold, "-m m.bin") - compute_builtin_f1(gold)


@pytest.mark.parametrize(("line_count", "min_score"), [(50, 0.86), (500, 0.92), (4000, 0.95)])
def test_new_standard_f1(data_directory, line_count, min_score):
    pipeline = "bmes-tag | hmm-count | hmm-fit --base builtin --new-standard -o m.bin"
    run_bytes(f"head -n {line_count} {data_directory}/{GSD}.train.txt | {pipeline}")
    assert compute_f1(f"{data_directory}/{GSD}.test.txt", "-m m.bin") > min_score


@pytest.mark.parametrize(
    ("line_count", "min_f1_delta"), [(20, 0), (100, 0), (200, 0.005), (500, 0.005)]
)
def test_adaptation_to_a_few_lines_improves_f1(
    data_directory, peoples_daily, line_count, min_f1_delta
):
    assert (
        compute_adaptation_f1_delta(
            f"head -n {line_count} {peoples_daily}/pd.pos", data_directory / PKU, "--format pos"
        )
        > min_f1_delta
    )


def test_adaptation_to_own_output_keeps_f1(data_directory):
    assert (
        compute_adaptation_f1_delta(
            f"hmm-cut {data_directory}/open/raw/d2l_hans.txt", data_directory / PKU
        )
        > -0.003
    )


def test_adaptation_to_a_word_list_recalls_its_words(data_directory):
    gold = metrics.read_sentences(data_directory / CITYU)
    terms = {word for words in gold for word in words if len(word) > 2 and metrics.is_han(word)}
    train(sorted(terms), "m.bin", format="freq", base="builtin")
    assert metrics.compute_term_recall(gold, terms, Segmenter("m.bin").spans) > 0.95


def test_dictionary_of_oov_words_improves_f1(data_directory):
    gold = metrics.read_sentences(data_directory / PKU)
    terms = metrics.find_oov_words(gold, data_directory / "research/pku_training_words.utf8")
    write_file("new", "".join(f"{term}\t\n" for term in terms))
    assert metrics.compute_term_recall(gold, terms, Segmenter(user_dicts="new").spans) > 0.98
    assert (
        compute_f1(data_directory / PKU, "-u new")
        > compute_builtin_f1(data_directory / PKU) + 0.004
    )


def test_jieba_dictionary_keeps_crossing_rate(data_directory):
    require_dependencies(modules=["jieba"])
    path = Path(find_spec("jieba").origin).with_name("dict.txt")
    assert compute_scores(data_directory / PKU, f"-u {path}")["crossing_per_1000"] <= 1.5


@pytest.mark.parametrize(
    ("gold_path", "max_miss_percentage", "max_crossing_rate"), [(PKU, 0.8, 13), (CITYU, 0.4, 16)]
)
def test_search_miss_and_crossing_rates(
    data_directory, gold_path, max_miss_percentage, max_crossing_rate
):
    segmenter = Segmenter()
    sentences = metrics.read_sentences(data_directory / gold_path)
    miss_percentage, crossing_rate = metrics.compute_search_errors(
        sentences, segmenter.search, segmenter.cut
    )
    assert miss_percentage < max_miss_percentage and crossing_rate < max_crossing_rate


def test_confidence_is_calibrated(data_directory, peoples_daily):
    confidence = Segmenter(peoples_daily / "pd.bin").confidence
    auroc, error = metrics.compute_calibration(
        metrics.read_sentences(data_directory / PKU), confidence
    )
    assert auroc > 0.89 and error < 0.02


def test_adaptation_of_a_thai_model_improves_f1(data_directory):
    train_path, gold = (f"{data_directory}/{THAI}.{part}.txt" for part in ("train", "dev"))
    run_bytes(f"head -n 1500 {train_path} | bmes-tag | hmm-count | hmm-fit -o base.bin")
    pipeline = "bmes-tag | hmm-count | hmm-fit --base base.bin -o m.bin 2> log"
    run_bytes(f"tail -n +1501 {train_path} | {pipeline}")
    assert compute_f1(gold, "-m m.bin") > compute_f1(gold, "-m base.bin")
