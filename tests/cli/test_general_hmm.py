"""General HMMs: posteriors, n-best paths, Baum-Welch, sampling and Graphviz output."""

import json
import math
import random
from itertools import pairwise, product
from xml.etree import ElementTree

import pytest
from forked import invoke_bytes, invoke_text
from helpers import (
    COIN,
    CORPUS,
    DICE,
    generate_random_hmm,
    measure_peak_memory,
    require_dependencies,
    run_bytes,
    run_expecting_error,
    run_text,
    write_file,
)

BAUM_WELCH_ITERATION = "hmm-count --expect m.bin text | hmm-fit --order 1 -o m.bin"


def import_model(parameters):
    invoke_bytes("hmm-model import -o m.bin", json.dumps(parameters))


def dump_model(path="m.bin"):
    return json.loads(invoke_text(f"hmm-model dump {path}"))


def compute_log_likelihood():
    return math.fsum(map(float, invoke_text("hmm-decode -m m.bin --forward text").split()))


def write_sequences(sequences):
    write_file("text", "".join(" ".join(map(str, sequence[:, 0])) + "\n" for sequence in sequences))


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "states", "symbols"), [(1, 1, 3), (2, 3, 5), (3, 9, 20)])
def test_posteriors_match_hmmlearn(seed, states, symbols):
    hmmlearn_model, rng = generate_random_hmm(seed, states, symbols)
    sequences = [rng.integers(symbols, size=(n, 1)) for n in (1, 2, 30, 1024, 1025, 3000)]
    write_sequences(sequences)
    tables = invoke_text("hmm-decode -m m.bin --posterior text").split("\n\n")[:-1]
    for sequence, table in zip(sequences, tables, strict=True):
        actual = [float(p) for line in table.split("\n") for p in line.split("\t")[1:]]
        expected = hmmlearn_model.predict_proba(sequence).ravel().tolist()
        assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "states", "symbols"), [(4, 2, 4), (5, 5, 12)])
def test_baum_welch_iterations_match_hmmlearn(seed, states, symbols):
    hmmlearn_model, rng = generate_random_hmm(seed, states, symbols)
    sequences = [rng.integers(symbols, size=(n, 1)) for n in [*range(1, 40), 2500]]
    write_sequences(sequences)
    log_likelihoods = [compute_log_likelihood()]
    for _ in range(5):
        invoke_bytes(BAUM_WELCH_ITERATION)
        hmmlearn_model.fit(
            [row for sequence in sequences for row in sequence], list(map(len, sequences))
        )
        log_likelihoods.append(compute_log_likelihood())
    assert log_likelihoods == sorted(log_likelihoods)
    actual = dump_model()

    def to_probabilities(row, size):
        return [math.exp(row.get(str(i), -math.inf)) for i in range(size)]

    assert to_probabilities(actual["start"], states) == pytest.approx(
        hmmlearn_model.startprob_, abs=1e-7
    )
    for s in range(states):
        assert to_probabilities(actual["transition"][str(s)], states) == pytest.approx(
            hmmlearn_model.transmat_[s], abs=1e-7
        )
        assert to_probabilities(actual["emission"][str(s)], symbols) == pytest.approx(
            hmmlearn_model.emissionprob_[s], abs=1e-7
        )


def test_improbable_state_does_not_underflow():
    import_model(COIN)
    write_file("text", "H " * 3000 + "T H\n")
    assert compute_log_likelihood() == pytest.approx(
        3001 * math.log(0.45) + math.log(0.5 / 0.9 * 0.55 / 0.5)
    )
    assert run_text("hmm-decode -m m.bin --posterior text | sed -n 1500p") == "H\t1.0\t0.0\n"
    assert "step/1e9\tfair\tfair\t3000818181818\n" in invoke_text("hmm-count --expect m.bin text")


def test_baum_welch_preserves_zero_probabilities():
    import_model(COIN)
    write_file("text", "H T H H H\nT H\n")
    invoke_bytes(BAUM_WELCH_ITERATION)
    hmm = dump_model()
    assert list(hmm["start"]) == ["fair"] and hmm["unseen"] == {}
    assert list(hmm["transition"]["bent"]) == ["bent"] and list(hmm["emission"]["bent"]) == ["H"]
    assert "text:3: no path reaches symbol 2, 'X'" in run_expecting_error(
        f"echo H X >> text; {BAUM_WELCH_ITERATION.split('|')[0]}"
    )


def test_expected_counts_are_additive_and_combine_with_labeled_counts():
    write_file("text", CORPUS.replace(" ", "") + "丄丅\n")
    expected = invoke_bytes("hmm-count --expect first.bin text | hmm-fit --order 1")
    shards = run_bytes("split -l 7 --filter 'hmm-count --expect first.bin' text")
    assert run_bytes("sort | hmm-count --merge | hmm-fit --order 1", shards) == expected
    invoke_bytes("hmm-fit --order 1 -o m.bin corpus.counts -", shards)
    assert "丄" in dump_model()["symbols"]
    assert invoke_text("hmm-cut -m m.bin", "我们学习") == "我们 学习\n"
    import_model(COIN)
    run_bytes("hmm-count --any > labelled", "T\tbent\n")
    invoke_bytes(
        "hmm-count --expect m.bin --chars --weight 3 | hmm-fit --order 1 -o m.bin - labelled", "H"
    )
    assert dump_model()["start"] == pytest.approx({"fair": math.log(0.75), "bent": math.log(0.25)})


@pytest.mark.slow
def test_n_best_paths_match_brute_force():
    hmmlearn_model, rng = generate_random_hmm(6, 3, 4)
    for length in range(1, 7):
        symbols = rng.integers(4, size=length)

        def compute_log_probability(path, symbols=symbols):
            transitions = [hmmlearn_model.transmat_[transition] for transition in pairwise(path)]
            emissions = [
                hmmlearn_model.emissionprob_[pair] for pair in zip(path, symbols, strict=True)
            ]
            return math.log(hmmlearn_model.startprob_[path[0]] * math.prod(transitions + emissions))

        output = invoke_text("hmm-decode -m m.bin --best 20", " ".join(map(str, symbols)))
        lines = output.splitlines()[:-1]
        paths = [tuple(map(int, line.split()[:-1])) for line in lines]
        all_paths = product(range(3), repeat=length)
        expected = sorted(map(compute_log_probability, all_paths), reverse=True)[:20]
        assert [float(line.split()[-1]) for line in lines] == pytest.approx(expected)
        assert list(map(compute_log_probability, paths)) == pytest.approx(expected)
        assert len(set(paths)) == len(paths)


def test_forward_and_backward_tables_multiply_to_likelihood():
    import_model(DICE)
    write_file("text", "1 6 3\n")
    tables = invoke_text("hmm-decode -m m.bin --explain text").replace("*", "").split("\n\n")[2:4]
    for forward, backward in zip(*(table.splitlines()[1:] for table in tables), strict=True):
        cells = zip(forward.split()[1:], backward.split()[1:], strict=True)
        total = sum(math.exp(float(a) + float(b)) for a, b in cells)
        assert math.log(total) == pytest.approx(compute_log_likelihood(), abs=1e-4)


@pytest.mark.slow
def test_fitting_samples_recovers_the_model():
    generate_random_hmm(7, 3, 5)
    sample = "hmm-model sample m.bin -n 5000 --seed"
    assert invoke_bytes(f"{sample} 1") == invoke_bytes(f"{sample} 1") != invoke_bytes(f"{sample} 2")
    invoke_bytes(f"{sample} 1 | hmm-count --any | hmm-fit --order 1 -o back.bin")
    before, after = dump_model(), dump_model("back.bin")
    for table_name in "transition", "emission":
        for state, row in before[table_name].items():
            estimated = [math.exp(after[table_name][state].get(name, -99)) for name in row]
            assert estimated == pytest.approx(list(map(math.exp, row.values())), abs=0.02)


def test_samples_of_bmes_model_end_at_word_boundary():
    assert invoke_bytes("hmm-model sample first.bin -n 200 --length 3 | hmm-count | hmm-fit")


def render_svg_text(command, stdin=""):
    require_dependencies(["dot"])
    graph = ElementTree.fromstring(run_text(f"{command} | dot -Tsvg", stdin))
    return [node.text for node in graph.iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.slow
def test_graphviz_output_escapes_symbols():
    symbols = ['"', "\\N", "<b>", "&lt;", "a\\", "];"]
    rng = random.Random(8)
    pairs = "".join(f"{name}\t{rng.choice(symbols)}\n" for name in symbols * 30)
    invoke_bytes("hmm-count --any | hmm-fit --order 1 -o m.bin", pairs)
    assert set(symbols) <= set(render_svg_text("hmm-model draw m.bin"))
    assert render_svg_text("hmm-decode -m m.bin --draw", " ".join(symbols)).count("&lt;") == 7


def test_trellis_highlights_best_path():
    graph = invoke_text("hmm-decode -m first.bin --draw", "图书馆")
    highlighted = [line for line in graph.splitlines() if "penwidth" in line and "label" in line]
    assert [line.split('label="')[1][0] for line in highlighted] == ["B", "M", "E"]


@pytest.mark.parametrize("states", [["idle", "busy"], list(map(str, range(12)))])
def test_baum_welch_preserves_state_order(states):
    """The last state is never reached."""
    first = [1 / (len(states) - 1)] * (len(states) - 1) + [0]
    emission = {state: {"x": 1} for state in states}
    import_model(
        {
            "states": states,
            "start": first,
            "transition": [first] * len(states),
            "emission": emission,
        }
    )
    write_file("text", "x x x\n")
    for _ in range(2):
        invoke_bytes(BAUM_WELCH_ITERATION)
    assert dump_model()["states"] == states
    assert invoke_text("hmm-decode -m m.bin --posterior text").endswith("\t0.0\n\n")


@pytest.mark.slow
def test_n_best_memory_depends_on_existing_paths():
    generate_random_hmm(9, 100, 2)
    write_file("text", "1\n")
    assert measure_peak_memory("hmm-decode -m m.bin --best 1000000 text > paths") < 60
    assert run_text("grep -c . paths") == "100\n"
