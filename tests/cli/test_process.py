"""Every command handles streams, signals and errors as cat(1) does."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from forked import invoke_bytes, invoke_expecting_error, invoke_text
from helpers import (
    COMMANDS,
    CORPUS,
    ROOT_DIRECTORY,
    run_bytes,
    run_command,
    run_expecting_error,
    run_text,
    start_process,
    write_file,
)

import hmmtools

MAX_PIPE_SIZE = 1 << 20
INVOCATIONS = {  # command line: input file
    "bmes-tag": "corpus.txt",
    "hmm-count --merge": "corpus.counts",
    "hmm-fit": "corpus.counts",
    "hmm-cut -m frozen.bin -d ｜ --keep 水很": "corpus.txt",
    "hmm-eval --errors corpus.txt": "corpus.txt",
    "hmm-decode --explain -m first.bin": "corpus.txt",
    "hmm-model dump": "first.bin",
    "hmm-terms -m frozen.bin": "corpus.txt",
    "hmm-ner": "corpus.txt",
    "hmm-fit-ner": "entities.bio",
}
for_each_command = pytest.mark.parametrize(("command", "path"), INVOCATIONS.items(), ids=COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_version_and_usage_error(command):
    assert invoke_text(f"{command} -h").startswith(f"Usage: {command}")
    assert invoke_text(f"{command} --version") == f"{command} (hmmtools) {hmmtools.__version__}\n"
    assert "--frobnicate" in invoke_expecting_error(f"{command} --frobnicate", status=2)
    assert "No space" in run_expecting_error(f"{command} --help > /dev/full")


@pytest.mark.parametrize("command", COMMANDS)
def test_shell_completion_lists_options(command):
    variable = f"_{command.upper().replace('-', '_')}_COMPLETE"
    environment = {variable: "complete_bash", "COMP_WORDS": f"{command} --vers", "COMP_CWORD": "1"}
    assert run_text(command, **environment).split() == ["--version"]


@for_each_command
def test_output_is_independent_of_input_source_and_locale(command, path):
    expected = invoke_bytes(f"{command} {path}")
    assert expected
    assert run_bytes(f"cat {path} | {command} -") == expected
    assert (
        run_bytes(f"{command} < {path}", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
        == expected
    )
    assert run_bytes(f"{command} {path} <&- 2>&-", PYTHONIOENCODING="cp1252") == expected


@for_each_command
def test_stream_and_file_errors_are_reported(command, path):
    assert "standard output: No space left" in run_expecting_error(f"{command} {path} > /dev/full")
    assert "standard output: Bad file" in run_expecting_error(f"{command} {path} >&-")
    assert "standard input: Bad file" in run_expecting_error(f"{command} <&-")
    assert "无: No such file" in invoke_expecting_error(f"{command} 无")
    assert ".: Is a directory" in invoke_expecting_error(f"{command} .")
    assert "a\\nb: No such file" in invoke_expecting_error(f"{command} 'a\nb'")


@for_each_command
def test_closed_pipe_terminates_silently_with_sigpipe(command, path):
    reader, writer = os.pipe()
    os.close(reader)
    with start_process(*command.split(), path, stdout=writer) as process:
        os.close(writer)
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


@for_each_command
def test_sigint_terminates_silently(command, path):
    def reset_sigint():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with start_process(
        *command.split(), preexec_fn=reset_sigint, stdout=subprocess.DEVNULL
    ) as process:
        if "model" in command:
            process.stdin.write(Path(path).read_bytes())
        process.stdin.write(b"\n" * (MAX_PIPE_SIZE + 1))  # returns only after the command has read
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGINT


def test_appending_output_to_input_is_rejected():
    write_file("in", CORPUS)
    assert "also the output" in run_expecting_error("hmm-cut in >> in")


def read_terminal_output(master_fd, slave_fd):
    """Read until the end of the output, because a pseudoterminal delivers writes asynchronously."""
    os.close(slave_fd)
    output = b""
    with suppress(OSError):  # Linux reports the end as EIO
        while chunk := os.read(master_fd, 1000):
            output += chunk
    os.close(master_fd)
    return output.decode()


def test_progress_bar_is_drawn_on_terminal_and_erased():
    master_fd, slave_fd = pty.openpty()
    with start_process("hmm-cut", stderr=slave_fd) as process:
        for _ in range(2):
            process.stdin.write("好\n".encode())
            process.stdout.read(4)
            time.sleep(0.1)
        time.sleep(1)
        process.communicate("好\n".encode())
    output = read_terminal_output(master_fd, slave_fd)
    assert "hmm-cut 0.0 MB" in output and output.split("\r")[-2].isspace()


def test_unbuilt_checkout_reports_install_command():
    shutil.copytree(
        ROOT_DIRECTORY / "hmmtools",
        "hmmtools",
        ignore=shutil.ignore_patterns("*.so", "*.bin", "*.c"),
    )
    result = run_command(f"{sys.executable} -c 'import hmmtools.cli'")
    assert result.returncode == 1 and result.stderr.count(b"\n") == 1
    assert b"pip install -e" in result.stderr


def test_installed_package_beside_unrelated_project_imports():
    package_directory = Path(hmmtools.__file__).parent
    shutil.copytree(package_directory, "hmmtools", ignore=shutil.ignore_patterns("*.pxd", "*.bin"))
    write_file("pyproject.toml", "")
    Path("hmmtools/io/_utf8.py").touch()
    assert run_bytes(f"{sys.executable} -c 'import hmmtools.cli'") == b""


def test_compressed_input_error_suggests_decompression():
    assert "decompress" in run_expecting_error("gzip < corpus.txt | hmm-cut")
