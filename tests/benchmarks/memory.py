"""Peak memory and time per byte, under hard limits, on text with a growing trigram set."""

import os

import numpy
from harness import limit_memory, measure_times, print_row, read_peak_memory, run_shell

CHARACTER_COUNT, VOCABULARY_SIZE, BATCH_SIZE = 8000, 2_000_000, 200_000
SIZES = {"10 MB": 10**7, "100 MB": 10**8, "1 GB": 10**9}
SLOW_READER = "{ sleep 5; cat; }"


def write_corpus(size):
    """Write lines of 20 synthetic words; characters and words both follow Zipf's law."""
    rng = numpy.random.default_rng(1)
    weights = 1 / numpy.arange(10, CHARACTER_COUNT + 10)
    words = 0x4E00 + rng.choice(
        CHARACTER_COUNT, (VOCABULARY_SIZE, 5), p=weights / weights.sum()
    ).astype("<u4")
    lengths = rng.choice([1, 2, 3, 4], VOCABULARY_SIZE, p=[0.01, 0.5, 0.3, 0.19])
    lengths[:300] = 1
    words[numpy.arange(5) >= lengths[:, None]] = 0
    with open("corpus", "wb") as file:
        while file.tell() < size:
            batch = words[(VOCABULARY_SIZE ** rng.random(BATCH_SIZE)).astype(int) - 1]
            batch[:, 4] = ord(" ")
            batch[19::20, 4] = ord("\n")
            file.write(batch[batch > 0].tobytes().decode("utf-32-le").encode())


def measure_command(label, command, size):
    (seconds,) = measure_times(command, repeat_count=1)
    peak_summary = ", ".join(
        f"{name} {peak:.0f}" for name, peak in sorted(read_peak_memory().items())
    )
    print_row(label, f"{seconds:.1f}", f"{seconds / size * 1e9:.1f}", "   " + peak_summary)


def count_distinct_trigrams():
    """Count the distinct character trigrams of the corpus, excluding sentence boundaries."""
    trigrams = numpy.empty(0, "u8")
    with open("corpus", encoding="utf-8") as file:
        while text := "".join(file.readlines(1 << 26)).replace(" ", ""):
            code_points = numpy.frombuffer(text.encode("utf-16-le"), "<u2").astype("u8")
            is_within_line = (
                (code_points[:-2] != 10) & (code_points[1:-1] != 10) & (code_points[2:] != 10)
            )
            keys = numpy.concatenate(
                [
                    trigrams,
                    (code_points[:-2] << 32 | code_points[1:-1] << 16 | code_points[2:])[
                        is_within_line
                    ],
                ]
            )
            keys.sort()
            trigrams = keys[numpy.concatenate([[True], keys[1:] != keys[:-1]])]
    return len(trigrams)


def run_benchmark():
    tag_command, cut_command, eval_command = (
        limit_memory(name, 64) for name in ("bmes-tag", "hmm-cut", "hmm-eval")
    )
    count_command, fit_command = limit_memory("hmm-count", 141), limit_memory("hmm-fit", 563)
    train_command = f"{tag_command} corpus | {count_command} | {fit_command} -o grown.bin"
    print_row("", "seconds", "ns per byte", "   peak MiB")
    for label, size in SIZES.items():
        write_corpus(size)
        measure_command(
            f"{label}, {count_distinct_trigrams():,} trigrams: train", train_command, size
        )
        run_shell(
            "tr -d ' ' < corpus > text; tr -d '\\n' < text > line; tr '\\n' ' ' < corpus > words"
        )
        measure_command("  cut", f"{cut_command} text", size)
        measure_command("  cut and score", f"hmm-cut text | {eval_command} corpus", size)
        measure_command("  one line: tag", f"{tag_command} words", size)
        measure_command(
            "  one line: cut and score", f"{cut_command} line | {eval_command} line", size
        )
    for name in f"{tag_command} corpus", f"{cut_command} text":
        measure_command("  slow reader", f"{name} | {SLOW_READER}", size)
    measure_command(
        "  one word: cut", f"head -c {size} /dev/zero | tr '\\0' a | {cut_command}", size
    )
    write_corpus(size := SIZES["100 MB"])
    for budget in 64, 128:
        stages = (
            limit_memory(f"{name} -S {budget}M", budget * 11 // 10 + 8)
            for name in ("hmm-count", "hmm-fit")
        )
        measure_command(f"100 MB, -S {budget}M", f"bmes-tag corpus | {' | '.join(stages)}", size)
    for name in "corpus", "text", "line", "words":
        os.unlink(name)
