"""Validation of model files."""

import random
from pathlib import Path

import msgpack
import pytest
from forked import invoke_expecting_error, invoke_text
from helpers import CORPUS, pack_with_checksum, run_text, write_file

from hmmtools import HmmError, Segmenter


@pytest.mark.parametrize(
    "command", ["hmm-cut -m", "hmm-decode -m", "hmm-model info", "hmm-fit --base"]
)
def test_invalid_model_is_rejected(command):
    data = Path("small.bin").read_bytes()
    newer = msgpack.packb(msgpack.unpackb(data) | {"version": 3})
    for content, expected in [
        (b"", "empty"),
        (data[:-1], "cut short"),
        (data + data, "changed"),
        (newer, "newer format"),
        (CORPUS, "not a model"),
    ]:
        write_file("bad.bin", content)
        message = invoke_expecting_error(f"{command} bad.bin")
        assert "bad.bin: " in message and expected in message


def test_corruption_and_truncation_are_detected():
    data = Path("small.bin").read_bytes()
    rng = random.Random(16)
    for offset in [*range(100), *rng.sample(range(len(data)), 100)]:
        for content in (
            data[:offset] + bytes([data[offset] ^ 1 << offset % 8]) + data[offset + 1 :],
            data[:offset],
        ):
            write_file("bad.bin", content)
            with pytest.raises(HmmError, match=r"bad\.bin: "):
                Segmenter.load("bad.bin")


def test_model_is_read_from_pipe():
    assert run_text("hmm-cut -m <(cat small.bin)", "河水很清") == "河水 很 清\n"


def test_unknown_sections_are_ignored():
    fields = msgpack.unpackb(Path("small.bin").read_bytes())
    unknown_sections = {f"part {i}": [i, b"x" * i] for i in range(40)}
    write_file(
        "m.bin",
        pack_with_checksum({**dict(list(fields.items())[:3]), **unknown_sections, **fields}),
    )
    assert invoke_text("hmm-cut -m m.bin", "河水很清") == "河水 很 清\n"
    write_file("m.bin", pack_with_checksum(fields | unknown_sections | {"version": 300}))
    assert "upgrade" in invoke_expecting_error("hmm-cut -m m.bin")
