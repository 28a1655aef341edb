"""hmm-decode: Viterbi paths, likelihoods and limits."""

import json
import math
import select

import pytest
from forked import invoke_bytes, invoke_command, invoke_expecting_error, invoke_text
from helpers import (
    DICE,
    generate_random_hmm,
    run_text,
    start_process,
)


@pytest.fixture
def decode_command():
    invoke_bytes("hmm-model import -o dice.bin", json.dumps(DICE))
    return "hmm-decode -m dice.bin"


def test_path_option_scores_given_path(decode_command):
    log_probability = float(invoke_text(f"{decode_command} --path 'D6 D8 D8'", "1 6 3\n"))
    assert math.exp(log_probability) == pytest.approx(
        (1 / 3 / 6) * (1 / 3 / 8) * (1 / 3 / 8), rel=1e-12
    )
    assert ":2: 2 symbols for 3 states" in invoke_expecting_error(
        f"{decode_command} --path 'D6 D8 D8'", "1 6 3\n1 6\n"
    )
    assert "D4 D6 D8" in invoke_expecting_error(f"{decode_command} --path D7", status=2)


def test_viterbi_path_is_written(decode_command):
    path = "D4 D6 D4 D6 D4 D8 D4 D6 D4 D4"
    assert run_text(f"{decode_command} | cut -f1", "1 6 3 5 2 7 3 5 2 4\n") == path + "\n"
    assert (
        run_text(f"{decode_command} --chars | cut -f1", "\ufeff1635273524\r\n\r\n") == path + "\n\n"
    )


@pytest.mark.parametrize(
    ("option", "expected"), [("", "\t-inf\n"), ("--forward", "-inf\n"), ("--best 2", "\t-inf\n\n")]
)
def test_impossible_sequence_warning_names_symbol(decode_command, option, expected):
    result = invoke_command(f"{decode_command} {option}", "\n1 9 2\n")
    assert (result.returncode, result.stdout.decode()) == (0, "\n" + expected)
    assert result.stderr.endswith(b"input:2: impossible: no path reaches symbol 2, '9'\n")
    assert invoke_text(f"{decode_command} --path D4", "7\n") == "-inf\n"


def test_bmes_path_must_end_at_word_boundary():
    assert invoke_text("hmm-decode -m small.bin", "图\n").startswith("S\t")
    assert invoke_text("hmm-decode -m small.bin --path BM", "图书\n") == "-inf\n"
    log_probabilities = [
        float(invoke_text(f"hmm-decode -m small.bin --path {path}", "图书"))
        for path in ("BE", "SS")
    ]
    total = float(invoke_text("hmm-decode -m small.bin --forward", "图书"))
    assert math.exp(total) == pytest.approx(sum(map(math.exp, log_probabilities)))


def test_explain_tables_are_aligned():
    viterbi_table, *tables, _ = invoke_text("hmm-decode -m first.bin --explain", "我们a\n").split(
        "\n\n"
    )
    assert [table.split()[0] for table in tables] == ["from", "forward", "backward"]
    for table in viterbi_table, *tables:
        rows = table.splitlines()[1:]
        assert [row.count("*") for row in rows] == [1, 1, 1]
    cells = [
        row.replace("我", "xx").replace("们", "xx").replace("*", " ")
        for row in viterbi_table.split("\n")
    ]
    assert len({len(row.rstrip()) for row in cells}) == 1


def test_input_over_limit_is_rejected(decode_command):
    assert "show a shorter line" in invoke_expecting_error(
        f"{decode_command} --explain", "1 " * 40000
    )
    assert "--chars" in invoke_expecting_error(decode_command, "1" * 1000000)
    assert "over 20000000 symbols" in invoke_expecting_error(
        f"{decode_command} --chars", "1" * 20000001
    )
    assert "only one" in invoke_expecting_error(f"{decode_command} --forward --explain", status=2)


def test_output_is_flushed_after_each_line(decode_command):
    with start_process(*decode_command.split()) as process:
        process.stdin.write(b"7\n")
        assert select.select([process.stdout], [], [], 30)[0]
        assert process.stdout.read(100).startswith(b"D8\t")


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "states", "symbols"), [(1, 1, 3), (2, 3, 5), (3, 12, 40)])
def test_viterbi_and_forward_match_hmmlearn(seed, states, symbols):
    hmmlearn_model, rng = generate_random_hmm(seed, states, symbols)
    import numpy

    sequences = [rng.integers(symbols, size=(n, 1)) for n in [*range(1, 40), 200000]]
    text = "".join(" ".join(map(str, sequence[:, 0])) + "\n" for sequence in sequences)
    decoded = invoke_text("hmm-decode -m m.bin", text).splitlines()
    totals = invoke_text("hmm-decode -m m.bin --forward", text).splitlines()
    for sequence, line, total in zip(sequences, decoded, totals, strict=True):
        log_probability, expected = hmmlearn_model.decode(sequence)
        path = numpy.array(line.split()[:-1], int)
        path_log_probability = (
            numpy.log(hmmlearn_model.startprob_[path[0]])
            + numpy.log(hmmlearn_model.transmat_[path[:-1], path[1:]]).sum()
        )
        path_log_probability += numpy.log(hmmlearn_model.emissionprob_[path, sequence[:, 0]]).sum()
        assert [float(line.split()[-1]), path_log_probability] == pytest.approx(
            [log_probability] * 2, rel=1e-10
        )
        assert float(total) == pytest.approx(hmmlearn_model.score(sequence), rel=1e-10)
        assert len(path) > 12 or list(path) == list(expected)  # longer sequences have exact ties


def test_trellis_over_2000_cells_is_rejected():
    assert invoke_text("hmm-decode -m frozen.bin --draw", "好" * 500).startswith("digraph")
    assert "over 2000" in invoke_expecting_error("hmm-decode -m frozen.bin --draw", "好" * 501)
