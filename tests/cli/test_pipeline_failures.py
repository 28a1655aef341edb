"""A failed or killed stage of the training pipeline never produces a model."""

import os
import signal
import subprocess
import time

import pytest
from helpers import (
    CORPUS,
    generate_synthetic_language,
    run_bytes,
    run_command,
    run_expecting_error,
    start_process,
    write_file,
)


@pytest.fixture(scope="module")
def stage_inputs():
    text = generate_synthetic_language(25, 20000)
    return {"bmes-tag": text, "hmm-count": run_bytes("bmes-tag", text)}


@pytest.mark.slow
@pytest.mark.parametrize(("first", "second"), [("bmes-tag", "hmm-count"), ("hmm-count", "hmm-fit")])
@pytest.mark.parametrize("byte_count", [1, 70_000, 300_000])
def test_killed_stage_leaves_truncated_line(first, second, byte_count, stage_inputs):
    write_file("in", stage_inputs[first])
    with start_process(first, "in", stderr=subprocess.DEVNULL) as process:
        written = b""
        while len(written) < byte_count:
            written += process.stdout.read(byte_count - len(written))
        time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
        written += process.stdout.readall()
    assert process.returncode == -signal.SIGKILL
    result = run_command(second, written)
    assert result.returncode == 1 and b"killed" in result.stderr


@pytest.mark.parametrize(("is_piped", "text"), [(False, ""), (False, CORPUS), (True, CORPUS)])
def test_killed_hmm_count_leaves_invalid_shard(is_piped, text):
    with open("a.counts", "wb") as file:
        with start_process("hmm-count", stdout=subprocess.PIPE if is_piped else file) as process:
            process.stdin.write(run_bytes("bmes-tag", text))
            if is_piped:
                file.write(process.stdout.read(1))
            while not (is_piped or os.path.getsize("a.counts")):
                time.sleep(0.01)
            time.sleep(0.2)
            process.kill()
    assert "a.counts:1: " in run_expecting_error("hmm-fit a.counts corpus.counts")


def test_empty_shard_is_accepted():
    run_bytes("hmm-count > empty.counts; touch part-00000")
    assert run_bytes("hmm-fit empty.counts part-00000 corpus.counts") == run_bytes("cat small.bin")
    assert run_bytes("bmes-tag corpus.txt > pairs; hmm-count pairs > a; cat a") == run_bytes(
        "cat corpus.counts"
    )


@pytest.mark.parametrize(
    ("source", "corpus"),
    [
        ("bmes-tag", ""),
        ("bmes-tag", "河水 很 清\n" * 4999 + "前\udcff后 好\n"),
        ("bmes-tag corpus.txt missing", ""),
        ("{ bmes-tag corpus.txt; bmes-tag --format pso; }", ""),
        ("{ bmes-tag corpus.txt; echo oops; }", ""),
    ],
    ids=range(5),
)
def test_upstream_failure_produces_no_model(source, corpus):
    result = run_command(f"{source} | hmm-count | hmm-fit", corpus)
    assert (result.returncode, result.stdout) == (1, b"")
    assert result.stderr.splitlines()[-1].startswith(b"hmm-fit: ")


def test_failed_shard_is_detected_after_sorting():
    run_command("bmes-tag missing | hmm-count > bad.counts")
    assert "earlier stage failed" in run_expecting_error("sort corpus.counts bad.counts | hmm-fit")
