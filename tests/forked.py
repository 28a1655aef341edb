"""Runs a command's entry point in a forked process, which saves the interpreter's start-up time.

The `invoke_` functions correspond to the `run_` functions of helpers.py. They take commands and
pipelines of hmmtools, with shell quoting but no other shell syntax. The stages run one after
another, and their standard streams are files. Use helpers.py to test pipes, signals and limits.
"""

import atexit
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from helpers import COMMANDS, check_error, check_success, to_bytes

PIPELINE_STAGE = re.compile(r"""(?:'[^']*'|"[^"]*"|[^|])+""")


@cache
def start_server():
    """Return the process of fork_server.py, and the directory of its stream files."""
    stream_directory = Path(tempfile.mkdtemp())
    server = subprocess.Popen(
        [sys.executable, Path(__file__).with_name("fork_server.py"), stream_directory, *COMMANDS],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    atexit.register(shutil.rmtree, stream_directory)
    atexit.register(server.communicate)
    return server, stream_directory


def invoke_command(command, stdin=""):
    """Return the status and the output of the last stage, and the error output of all stages."""
    server, stream_directory = start_server()
    data, stderr = to_bytes(stdin), b""
    for stage in PIPELINE_STAGE.findall(command):
        (stream_directory / "0").write_bytes(data)
        print(json.dumps([os.getcwd(), shlex.split(stage)]), file=server.stdin, flush=True)
        status = int(server.stdout.readline())
        data = (stream_directory / "1").read_bytes()
        stderr += (stream_directory / "2").read_bytes()
    return subprocess.CompletedProcess(command, status, data, stderr)


def invoke_bytes(command, stdin=""):
    return check_success(invoke_command(command, stdin))


def invoke_text(command, stdin=""):
    return invoke_bytes(command, stdin).decode(errors="surrogateescape")


def invoke_expecting_error(command, stdin="", status=1):
    return check_error(invoke_command(command, stdin), status)
