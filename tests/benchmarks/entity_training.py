"""hmm-fit-ner and hmm-ner beside python-crfsuite: accuracy, calibration and CPU time."""

import os
from pathlib import Path
from statistics import mean

import crfsuite_peer
from entity_corpora import format_json_lines, join_texts, parse_json_lines
from entity_datasets import (
    ENTITY_DATASETS,
    compute_calibration_error,
    compute_entity_f1,
    load_records,
    sample_records,
)
from harness import print_row, run_shell

SAMPLE_COUNT = 5
TAGGED_LENGTH = 15_000_000  # characters for hmm-ner, so that its start-up takes little of the time
ROUND_COUNT = 3


def measure_cpu_time(function, *arguments):
    """Return the result of the call, and the CPU seconds of this process and its children."""
    start = sum(os.times()[:4])
    return function(*arguments), sum(os.times()[:4]) - start


def tag_with_peer(records):
    find_entities = crfsuite_peer.create_finder("peer.crf")
    return [[entity[1:] for entity in find_entities(record["text"])] for record in records]


def evaluate_model(training_records, test_records):
    """Return the F1, the calibration error and the CPU seconds of training."""
    Path("train.jsonl").write_text(format_json_lines(training_records), "utf-8")
    Path("test.txt").write_text(join_texts(test_records), "utf-8")
    _, seconds = measure_cpu_time(run_shell, "hmm-fit-ner -o entities.bin train.jsonl")
    output = parse_json_lines(run_shell("hmm-ner -m entities.bin --confidence test.txt"))
    predictions = [record["entities"] for record in output]
    f1 = compute_entity_f1(test_records, predictions)
    return f1, compute_calibration_error(test_records, predictions), seconds


def measure_tagging(records):
    """Return the CPU seconds for each character of hmm-ner and of the peer, the best of rounds."""
    text = join_texts(records)
    copy_count = TAGGED_LENGTH // len(text)
    Path("long.txt").write_text(text * copy_count, "utf-8")
    command, ours, theirs = "hmm-ner -m entities.bin -j 1 long.txt > /dev/null", [], []
    for _ in range(ROUND_COUNT):
        ours.append(measure_cpu_time(run_shell, command)[1] / copy_count)
        theirs.append(measure_cpu_time(tag_with_peer, records)[1])
    return min(ours) / len(text), min(theirs) / len(text)


def print_times(label, ours, theirs):
    print_row(label, f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.1f}")


def run_benchmark():
    for name, paths in ENTITY_DATASETS.items():
        training, test = (load_records(Path(path)) for path in paths)
        print_row(name, "hmmtools", "crfsuite", "ratio")
        samples = [evaluate_model(sample_records(training, x), test) for x in range(SAMPLE_COUNT)]
        print_row("F1 from 300 sentences", f"{mean(sample[0] for sample in samples):.4f}")
        print_row("calibration error, the same", f"{mean(sample[1] for sample in samples):.3f}")
        f1, calibration_error, seconds = evaluate_model(training, test)
        _, peer_seconds = measure_cpu_time(crfsuite_peer.train_model, training, "peer.crf")
        peer_f1 = compute_entity_f1(test, tag_with_peer(test))
        print_row("F1", f"{f1:.4f}", f"{peer_f1:.4f}")
        print_row("calibration error", f"{calibration_error:.3f}")
        print_times("training, CPU s", seconds, peer_seconds)
        ours, theirs = measure_tagging(training + test)
        print_times("tagging, CPU µs for a character", ours * 1e6, theirs * 1e6)
