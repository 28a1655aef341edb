"""hmm-count and hmm-fit stay within the memory budget of -S."""

import os
import re
import time

import pytest
from helpers import (
    generate_random_corpus,
    measure_peak_memory,
    run_bytes,
    run_expecting_error,
    start_process,
    write_file,
)


@pytest.fixture(scope="module")
def large_counts(build_shared_directory):
    """About 600,000 distinct trigrams. Sorting them takes more memory than -S 32M leaves."""

    def write_counts(directory):
        corpus = generate_random_corpus(4, 15000)
        write_file(directory / "counts", run_bytes("bmes-tag | hmm-count", corpus))

    return build_shared_directory("large_counts", write_counts) / "counts"


@pytest.mark.slow
def test_model_is_independent_of_memory_budget(large_counts):
    os.mkdir("spill")
    spilled_model = run_bytes(
        f"hmm-fit --max-size 2M -S 32M -T spill {large_counts} {large_counts}"
    )
    assert spilled_model == run_bytes(f"hmm-fit --max-size 2M {large_counts} {large_counts}")
    assert 0.97 * 2**21 < len(spilled_model) <= 2**21
    assert os.listdir("spill") == []


@pytest.mark.slow
def test_hmm_fit_spills_to_stay_within_memory_budget(large_counts):
    command = f"hmm-fit --max-size 2M -T . -o m.bin {large_counts}"
    assert measure_peak_memory(f"{command} -S 36M") <= 36 < measure_peak_memory(command) - 20
    run_bytes(f"ulimit -f 4000; {command}")  # without -S, the only file is the 2M model
    assert "temporary files" in run_expecting_error(f"ulimit -f 4000; {command} -S 36M")


@pytest.mark.slow
def test_hmm_count_stays_within_memory_budget():
    run_bytes("bmes-tag > pairs", generate_random_corpus(24, 30000))
    assert (
        measure_peak_memory("hmm-count -S 36M pairs > a")
        <= 36
        < measure_peak_memory("hmm-count pairs > b") - 10
    )


@pytest.mark.slow
def test_insufficient_memory_budget_reports_required_size(large_counts):
    assert "needs at least -S" in run_expecting_error(f"hmm-fit -S 32M {large_counts}")


@pytest.mark.slow
def test_temporary_file_error_under_memory_budget_names_option(large_counts):
    assert "-T" in run_expecting_error(f"ulimit -f 100; hmm-fit -S 32M -T . {large_counts}")
    assert "-T" in run_expecting_error("hmm-fit -T nowhere corpus.counts")


@pytest.mark.slow
def test_killed_process_leaves_no_temporary_file(large_counts):
    os.mkdir("spill")
    with (
        start_process("hmm-fit", "-S", "32M", "-T", "spill") as process,
        open(large_counts, "rb") as counts,
    ):
        while chunk := counts.read(4096):
            process.stdin.write(chunk)
        time.sleep(0.2)
        process.kill()
    assert os.listdir("spill") == []


@pytest.mark.slow
def test_adaptation_stays_within_memory_budget(large_counts):
    command = f"hmm-fit --base small.bin -o m.bin {large_counts}"
    required_size = re.search(r"-S (\d+)M", run_expecting_error(f"{command} -S 40M"))[1]
    assert measure_peak_memory(f"{command} -S {required_size}M") <= int(required_size)
