"""Runs the installed commands, and generates test data."""

import json
import os
import random
import shutil
import subprocess
import sys
import sysconfig
import zlib
from importlib.util import find_spec
from itertools import accumulate
from pathlib import Path

import msgpack
import pytest

ROOT_DIRECTORY = Path(__file__).parent.parent
DATA_DIRECTORY = ROOT_DIRECTORY / "tests" / "data"
FROZEN_MODEL = DATA_DIRECTORY / "frozen.bin"
CORPUS = (DATA_DIRECTORY / "corpus.txt").read_text("utf-8")
COMMANDS = """
    bmes-tag hmm-count hmm-fit hmm-cut hmm-eval hmm-decode hmm-model hmm-terms hmm-ner hmm-fit-ner
""".split()
ENV = {**os.environ, "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]}
BASH = shutil.which("bash")
BOM = "\ufeff"

ODD_CHARACTERS = [
    *"我们今天学习中文图书馆的了茶丄𠮷abcXé019３.,:/@_-+'\"\\[]()%，。！",
    *" \t\r\u3000\xa0\u2028\x85\0\x1b",
    *"\u0301\u200d\ufe0f\U000e0100\u0600\u094dकกั한🎉👩🏽🇨🇳",
    *"\u200b\u200c\u20e3#ラー₂",
    "http://",
    "www.",
]


def to_bytes(data):
    return data.encode(errors="surrogateescape") if isinstance(data, str) else data


def run_command(command, stdin="", **env):
    """Run a shell command, with no pipefail."""
    return subprocess.run(
        [BASH, "-c", to_bytes(command)],
        input=to_bytes(stdin),
        capture_output=True,
        env={**ENV, **env},
        timeout=300,
    )


def check_success(result):
    """Assert status 0 and an empty standard error, and return the standard output."""
    assert (result.returncode, result.stderr.decode(errors="replace")) == (0, "")
    return result.stdout


def check_error(result, status):
    """Assert `status` and a one-line error message, and return the message."""
    message = result.stderr.decode()
    assert result.returncode == status, message
    assert message.count("\n") == 1 and message.split(":")[0] in COMMANDS, message
    return message


def run_bytes(command, stdin="", **env):
    """Return the output of a command that must succeed."""
    return check_success(run_command(command, stdin, **env))


def run_text(command, stdin="", **env):
    return run_bytes(command, stdin, **env).decode(errors="surrogateescape")


def run_expecting_error(command, stdin="", status=1):
    """Return the error message of a command that must fail."""
    return check_error(run_command(command, stdin), status)


def write_file(name, data):
    Path(name).write_bytes(to_bytes(data))


def pack_with_checksum(fields):
    packed = msgpack.packb(fields | {"checksum": bytes(4)})
    offset = packed.index(b"checksum") + 10
    head, body = packed[:offset], packed[offset + 4 :]
    return head + zlib.crc32(head + body).to_bytes(4, "big") + body


def start_process(*arguments, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(arguments, env=ENV, bufsize=0, **{**pipes, **options})


def generate_odd_lines(seed, count, longest=40):
    rng = random.Random(seed)
    lengths = [rng.randrange(longest) for _ in range(count)]
    return ["".join(rng.choices(ODD_CHARACTERS, k=n)).rstrip("\r") for n in lengths]


def generate_random_corpus(seed, lines, characters=3000):
    """Return segmented text in which nearly every character trigram is unique."""
    rng = random.Random(seed)
    alphabet = [chr(0x4E00 + i) for i in range(characters)]

    def generate_word():
        return "".join(rng.choices(alphabet, k=rng.choice([1, 2, 2, 3])))

    return "".join(" ".join(generate_word() for _ in range(20)) + "\n" for _ in range(lines))


def export_jieba_parameters():
    """Return jieba's HMM parameters in cppjieba's format."""
    tables = pytest.importorskip("jieba.finalseg")
    lines = ["#prob_start"]
    for row in [tables.start_P, *(tables.trans_P[tag] for tag in "BEMS")]:
        lines.append(" ".join(str(row.get(tag, -3.14e100)) for tag in "BEMS"))
    for tag in "BEMS":
        lines += [f"#{tag}", ",".join(f"{c}:{p:.6f}" for c, p in tables.emit_P[tag].items())]
    return "\n".join(lines)


def generate_synthetic_language(seed, lines, characters=600, size=6000):
    """Return segmented text whose words follow Zipf's law and share their characters."""
    rng = random.Random(seed)
    alphabet = [chr(0x6C34 + i) for i in range(characters)]
    lengths = [1] * 150 + rng.choices([2, 2, 2, 3, 4], k=size)
    words = ["".join(rng.choices(alphabet, k=n)) for n in lengths]
    rng.shuffle(words)
    weights = list(accumulate(1 / (rank + 20) for rank in range(len(words))))
    sentences = (rng.choices(words, cum_weights=weights, k=12) for _ in range(lines))
    return "".join(" ".join(sentence) + "\n" for sentence in sentences)


def compute_scores(gold, options=""):
    """Return hmm-eval's scores for hmm-cut on the text of a gold file."""
    return json.loads(run_text(f"tr -d ' ' < {gold} | hmm-cut {options} | hmm-eval --json {gold}"))


def compute_f1(gold, options=""):
    return compute_scores(gold, options)["f1"]


def require_dependencies(programs=(), modules=()):
    """Skip the test if a dependency is missing, or fail if REQUIRE_ENGINES is set."""
    missing = [x for x in programs if not shutil.which(x)]
    missing += [x for x in modules if not find_spec(x)]
    if missing:
        abort_test = pytest.fail if os.environ.get("REQUIRE_ENGINES") else pytest.skip
        abort_test(f"not installed: {', '.join(missing)}")


def measure_peak_memory(command):
    """Return the peak memory in MiB of the first command of a pipeline."""
    run_bytes(f"{sys.executable} -S {ROOT_DIRECTORY}/tests/benchmarks/limit.py 4096 {command}")
    return int(Path("peaks").read_text().split()[-1]) / 2**20


SIDES = {"D4": 4, "D6": 6, "D8": 8}
DICE = {
    "states": list(SIDES),
    "start": [1 / 3] * 3,
    "transition": [[1 / 3] * 3] * 3,
    "emission": {die: dict.fromkeys(range(1, n + 1), 1 / n) for die, n in SIDES.items()},
}
COIN = {  # "bent" is an absorbing state that never emits T
    "states": ["fair", "bent"],
    "start": {"fair": 1},
    "transition": {"fair": {"fair": 0.9, "bent": 0.1}, "bent": {"bent": 1}},
    "emission": {"fair": {"H": 0.5, "T": 0.5}, "bent": {"H": 1}},
}


def generate_random_hmm(seed, states, symbols):
    """Write a random HMM to m.bin. Return the same model in hmmlearn, and the random generator."""
    require_dependencies(modules=["hmmlearn"])
    import numpy
    from hmmlearn import hmm

    rng = numpy.random.default_rng(seed)
    hmmlearn_model = hmm.CategoricalHMM(states, n_features=symbols, init_params="", n_iter=1)
    hmmlearn_model.startprob_ = rng.dirichlet([1] * states)
    hmmlearn_model.transmat_ = rng.dirichlet([1] * states, states)
    hmmlearn_model.emissionprob_ = rng.dirichlet([1] * symbols, states)
    parameters = {
        "states": list(range(states)),
        "symbols": list(range(symbols)),
        "start": hmmlearn_model.startprob_.tolist(),
        "transition": hmmlearn_model.transmat_.tolist(),
        "emission": hmmlearn_model.emissionprob_.tolist(),
    }
    run_bytes("hmm-model import -o m.bin", json.dumps(parameters))
    return hmmlearn_model, rng
