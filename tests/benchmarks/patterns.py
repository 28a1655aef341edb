"""The pattern types and masking: accuracy, and the time that they add to hmm-ner."""

from pathlib import Path

from harness import measure_times, print_row, run_shell
from pattern_metrics import (
    compute_masking_scores,
    compute_pattern_scores,
    read_masking_sets,
    read_pattern_sentences,
)

from hmmtools import Segmenter

TIMED_SIZE = 30_000_000  # bytes, so that start-up takes little of the time
TIMED_FILES = {
    "news": "voa_news_hans.txt",
    "judgments": "court_hans.txt",
    "reviews": "asap_full_reviews_hans.txt",
}


def mask_names(text):
    Path("in.txt").write_text(text, "utf-8")
    run_shell("hmm-ner --format mask --types nr,ns,nt in.txt > out.txt")
    return Path("out.txt").read_bytes().decode()


def run_benchmark():
    print_row("pattern types", "labels", "precision", "recall", "F1")
    scores = compute_pattern_scores(read_pattern_sentences(Path()), Segmenter().find_entities)
    for name, (count, *fractions) in scores.items():
        print_row(name, count, *(f"{x:.3f}" for x in fractions))

    print_row("masking", "people", "other text")
    for name, sentences in read_masking_sets(Path(), "test").items():
        print_row(name, *(f"{x:.1%}" for x in compute_masking_scores(sentences, mask_names)))

    print_row("MB/s on one thread", "names", "all types", "mask")
    for name, file_name in TIMED_FILES.items():
        data = Path("open/raw", file_name).read_bytes()
        data = (data * (TIMED_SIZE // len(data) + 1))[:TIMED_SIZE].rpartition(b"\n")[0]
        Path("long.txt").write_bytes(data)
        options = "--types nr,ns,nt", "", "--format mask"
        times = measure_times(*(f"hmm-ner -j 1 {option} long.txt" for option in options))
        print_row(name, *(f"{len(data) / 1e6 / seconds:.1f}" for seconds in times))
