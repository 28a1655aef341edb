"""hmm-decode compared with hmmlearn, and as a part-of-speech tagger."""

import json
import random

from harness import PEER_COMMAND, measure_times, print_row, read_lines, run_shell, write_lines

STATE_COUNT, SYMBOL_COUNT = 8, 50


def run_benchmark():
    rng = random.Random(1)

    def generate_distribution(size):
        weights = [rng.random() for _ in range(size)]
        return [weight / sum(weights) for weight in weights]

    symbols = [f"o{i}" for i in range(SYMBOL_COUNT)]
    parameters = {
        "states": [f"s{i}" for i in range(STATE_COUNT)],
        "symbols": symbols,
        "start": generate_distribution(STATE_COUNT),
        "transition": [generate_distribution(STATE_COUNT) for _ in range(STATE_COUNT)],
        "emission": [generate_distribution(SYMBOL_COUNT) for _ in range(STATE_COUNT)],
    }
    write_lines("random.json", [json.dumps(parameters)])
    run_shell("hmm-model import -o random.bin random.json")
    print_row(f"{STATE_COUNT} states", "hmmtools, s", "hmmlearn, s", "ratio")
    for count, length in (100_000, 20), (1, 2_000_000):
        write_lines("sequences", (" ".join(rng.choices(symbols, k=length)) for _ in range(count)))
        own_time, peer_time = measure_times(
            "hmm-decode -m random.bin sequences", f"{PEER_COMMAND} hmmlearn random.json < sequences"
        )
        print_row(
            f"{count:,} of {length:,} symbols",
            f"{own_time:.2f}",
            f"{peer_time:.2f}",
            f"{peer_time / own_time:.1f}",
        )
        own_time, peer_time = measure_times(
            "hmm-count --expect random.bin sequences | hmm-fit --order 1",
            f"{PEER_COMMAND} hmmlearn random.json fit < sequences",
        )
        print_row(
            "  one iteration of Baum-Welch",
            f"{own_time:.2f}",
            f"{peer_time:.2f}",
            f"{peer_time / own_time:.1f}",
        )

    sentences = [[token.rsplit("/", 1) for token in line.split()] for line in read_lines("pd.pos")]
    train_split, test_split = (
        sentences[: len(sentences) * 9 // 10],
        sentences[len(sentences) * 9 // 10 :],
    )
    write_lines(
        "pos.pairs",
        ("".join(f"{word}\t{tag}\n" for word, tag in sentence) for sentence in train_split),
    )
    write_lines("pos.words", (" ".join(word for word, _ in sentence) for sentence in test_split))
    run_shell("hmm-count --any pos.pairs | hmm-fit --order 1 -o pos.bin")
    output_tags = run_shell("hmm-decode -m pos.bin pos.words | cut -f 1").split()
    gold_tags = [tag for sentence in test_split for _, tag in sentence]
    accuracy = sum(
        actual == expected for actual, expected in zip(output_tags, gold_tags, strict=True)
    ) / len(gold_tags)
    print_row("parts of speech, last tenth of PD", f"{accuracy:.4f}")
