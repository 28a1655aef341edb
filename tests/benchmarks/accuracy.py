"""Word F1 and crossing errors on test sets."""

import json

from harness import PEER_COMMAND, print_row, run_shell

GOLD_DIRECTORY = "open/gold"
TEST_SETS = {
    **{name: f"research/{name}_test_gold.utf8" for name in ("pku", "msr", "cityu")},
    **{name: f"{GOLD_DIRECTORY}/{name}.test.txt" for name in ("gsdsimp", "gcdt_wiki", "th_tud")},
}
CHINESE_TEST_SETS = ["pku", "msr", "cityu", "gsdsimp"]


def compute_score(command, test_set, key="f1"):
    gold = TEST_SETS[test_set]
    unsegment_command = f"tr -d ' ' < {gold}"
    vocabulary_option = "--words research/pku_training_words.utf8"
    scorer = f"hmm-eval --json {vocabulary_option} {gold}"
    scores = json.loads(run_shell(f"{unsegment_command} | {command} | {scorer}"))
    return f"{scores[key]:.4f}"


def fit_model(counts, options=""):
    run_shell(f"hmm-fit {options} -o fitted.bin {counts}")
    return "hmm-cut -m fitted.bin"


def run_benchmark():
    print_row("", *CHINESE_TEST_SETS)
    for name, command in (
        ("built-in model", "hmm-cut"),
        ("jieba", f"{PEER_COMMAND} jieba"),
        ("rjieba", f"{PEER_COMMAND} rjieba"),
    ):
        print_row(name, *(compute_score(command, test_set) for test_set in CHINESE_TEST_SETS))
        print_row(
            "  crossing",
            *(
                compute_score(command, test_set, "crossing_per_1000")
                for test_set in CHINESE_TEST_SETS
            ),
        )

    variants = ["", "--plain", "--order 1"]
    print_row("trained", "default", *variants[1:])
    for key in "f1", "oov_recall":
        cells = [compute_score(fit_model("pd.counts", options), "pku", key) for options in variants]
        print_row(f"People's Daily, pku {key}", *cells)
    for name in "gsdsimp", "th_tud":
        run_shell(f"bmes-tag {GOLD_DIRECTORY}/{name}.train.txt | hmm-count > {name}.counts")
        print_row(
            name,
            *(compute_score(fit_model(f"{name}.counts", options), name) for options in variants),
        )

    sizes = ["1M", "2M", "4M", "8M"]
    print_row("--max-size", *sizes)
    print_row(
        "People's Daily, pku",
        *(compute_score(fit_model("pd.counts", f"--max-size {s}"), "pku") for s in sizes),
    )

    run_shell("bmes-tag --format freq jieba.files/dict.txt | hmm-count > list.counts")
    print_row("", "alone", "with PD")
    cells = [
        compute_score(fit_model(counts), "pku")
        for counts in ("list.counts", "list.counts pd.counts")
    ]
    print_row("jieba's dict.txt, pku", *cells)
