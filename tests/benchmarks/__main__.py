"""The benchmark. Usage: python tests/benchmarks DATA [SECTION]...; see hmmtools-figures(7)."""

import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))  # for metrics and challenge_cases

import accuracy
import chart
import decoding
import entity_training
import features
import interfaces
import memory
import patterns
import retrieval
import speed
import tables
from harness import enter_directory, prepare_data

SECTIONS = {
    "accuracy": accuracy.run_benchmark,
    "search": features.measure_search,
    "retrieval": retrieval.measure_retrieval,
    "sentences": retrieval.measure_sentences,
    "confidence": features.measure_confidence,
    "dictionaries": features.measure_dictionaries,
    "base": features.measure_adaptation,
    "pos": features.measure_pos_tagging,
    "names": features.measure_entities,
    "ner": entity_training.run_benchmark,
    "patterns": patterns.run_benchmark,
    "challenge": features.measure_challenge_cases,
    "terms": features.measure_terms,
    "unlabelled": features.measure_baum_welch,
    "cut": speed.measure_segmentation,
    "options": speed.measure_options,
    "peers": speed.measure_features,
    "python": speed.measure_library,
    "tables": tables.run_benchmark,
    "interfaces": interfaces.run_benchmark,
    "train": speed.measure_training,
    "decode": decoding.run_benchmark,
    "memory": memory.run_benchmark,
    "chart": chart.run_benchmark,
}

if (
    len(sys.argv) < 2
    or not Path(sys.argv[1], "research").is_dir()
    or set(sys.argv[2:]) - {*SECTIONS}
):
    sys.exit(f"usage: python tests/benchmarks DATA [{' | '.join(SECTIONS)}]...")
data_directory = Path(sys.argv[1]).resolve()
with tempfile.TemporaryDirectory() as directory:
    enter_directory(directory)
    prepare_data(data_directory)
    for name in sys.argv[2:] or SECTIONS:
        print(f"\n{name.upper()}", flush=True)
        SECTIONS[name]()
