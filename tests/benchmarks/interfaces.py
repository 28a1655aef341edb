"""Entities, masking, BM25 tokens and sentences through each interface, beside a peer.

Each interface gets a small input and a large one, and runs on one thread.
"""

import random
import re
from functools import partial
from pathlib import Path

import crfsuite_peer
import rjieba
from entity_corpora import format_json_lines
from entity_datasets import load_records
from harness import PEER_COMMAND, measure_times, print_row, write_lines
from peers import find_rjieba_entities
from speed import read_varied_text
lazy import polars

from hmmtools import Segmenter, train_ner

SENTENCE = re.compile(r"\S[^。！？!?\n]*[。！？!?]*[”’」』）]*")
DOCUMENT_LENGTH = 5000


def print_times(label, job, peer_job, repeat_count=2):
    seconds, peer_seconds = measure_times(job, peer_job, repeat_count=repeat_count)
    cells = f"{seconds * 1e3:.2f}", f"{peer_seconds * 1e3:.2f}", f"{peer_seconds / seconds:.1f}"
    print_row(f"  {label}", *cells)


def measure_command(command, peer_job, lines):
    jobs = f"{command} -j 1 input.txt", f"{PEER_COMMAND} {peer_job} < input.txt"
    write_lines("input.txt", lines[:1])
    print_times("command, one line", *jobs, repeat_count=5)
    write_lines("input.txt", lines)
    print_times(f"command, {Path('input.txt').stat().st_size / 1e6:.0f} MB", *jobs)


def measure_calls(function, peer_function, lines):
    """Make one call for each text, and keep all results in a list."""
    text = "\n".join(lines)
    documents = [text[i : i + DOCUMENT_LENGTH] for i in range(0, len(text), DOCUMENT_LENGTH)]
    for name, texts in ("clauses", re.findall("[^，。\n]+.?", text)), ("documents", documents):
        jobs = (lambda f=f, texts=texts: list(map(f, texts)) for f in (function, peer_function))
        print_times(f"calls, {len(texts):,} {name}", *jobs, repeat_count=3)


def measure_column(function, peer_function, lines):
    for rows, repeat_count in (lines[:10], 5), (lines, 2):
        column = polars.Series(rows)
        dtype = function(column[:1]).dtype
        peer_job = partial(column.map_elements, peer_function, return_dtype=dtype)
        job = partial(function, column, jobs=1)
        print_times(f"column, {len(rows):,} rows", job, peer_job, repeat_count)


def measure_entities(segmenter, command, peer_job, peer_function, lines):
    def find_peer_structs(text):
        return [{"text": x, "start": i, "end": j, "type": t} for x, i, j, t in peer_function(text)]

    measure_command(command, peer_job, lines)
    measure_calls(segmenter.find_entities, peer_function, lines[: len(lines) // 10])
    measure_column(segmenter.find_column_entities, find_peer_structs, lines[: len(lines) // 10])


def measure_training(records):
    """Leave the two models that are trained on `records` in entities.bin and peer.crf."""
    Path("train.jsonl").write_text(format_json_lines(records), "utf-8")
    jobs = (
        "hmm-fit-ner -o entities.bin train.jsonl",
        f"{PEER_COMMAND} crfsuite_training <train.jsonl",
    )
    print_times(f"command, {len(records):,} sentences", *jobs, repeat_count=1)
    job = partial(train_ner, records, "entities.bin")
    peer_job = partial(crfsuite_peer.train_model, records, "peer.crf")
    print_times(f"call, {len(records):,} sentences", job, peer_job, repeat_count=1)


def run_benchmark():
    segmenter, lines = Segmenter(), random.Random(1).sample(read_varied_text(), 100_000)
    print_row("milliseconds", "hmmtools", "peer", "speedup")

    print_row("training, beside python-crfsuite")
    records = load_records(Path("research/resume.train.jsonl"))
    measure_training(records[:100])
    measure_training(records[:1000])

    print_row("trained entities, beside python-crfsuite")
    trained, find_entities = Segmenter("entities.bin"), crfsuite_peer.create_finder("peer.crf")
    command = "hmm-ner -m entities.bin"
    measure_entities(trained, command, "entities peer.crf", find_entities, lines[:5000])

    print_row("built-in entities, beside rjieba.tag")
    measure_entities(segmenter, "hmm-ner", "entities", find_rjieba_entities, lines)

    print_row("masking, beside rjieba.tag")
    measure_command("hmm-ner --format mask", "rjieba_mask", lines)

    print_row("BM25 tokens, beside rjieba's search mode")
    measure_command("hmm-cut --bm25", "rjieba_search", lines)
    measure_calls(segmenter.cut_for_bm25, rjieba.cut_for_search, lines[:10_000])
    measure_column(partial(segmenter.cut_column, bm25=True), rjieba.cut_for_search, lines[:10_000])

    print_row("sentences, beside a regular expression")
    measure_calls(
        segmenter.split_sentences,
        lambda text: [(match[0], *match.span()) for match in SENTENCE.finditer(text)],
        lines[:10_000],
    )
