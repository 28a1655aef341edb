"""Imports the commands once, then forks a process for each request. See forked.py."""

import json
import os
import signal
import sys
from functools import cache
from importlib import import_module

import typer.main

from hmmtools import Segmenter

TIMEOUT_SECONDS = 300


def load_commands(names):
    """Return each command's main function, after loading what each run would otherwise load."""
    modules = {name: import_module(f"hmmtools.cli.{name.replace('-', '_')}") for name in names}
    typer.main.get_command = cache(typer.main.get_command)  # which each call of an app calls
    for module in modules.values():
        command = typer.main.get_command(module.app)
        context = command.context_class(command, **command.context_settings)
        command.get_params(context)  # resolves typer's lazy imports
    import_module("hmmtools.training.adapted_model")
    # Imports the word list parser, and caches the built-in models and the character tables.
    segmenter = Segmenter(words="河水", fold=True)
    segmenter.find_entities("河水")
    segmenter.keywords("河水")
    return {name: module.main for name, module in modules.items()}


def serve_requests(stream_directory, *commands):
    """Read `[working_directory, argv]` from each line, and reply with the exit status.

    The standard streams of the command are the files 0, 1 and 2 in `stream_directory`.
    """
    main_functions = load_commands(commands)
    for line in sys.stdin:
        working_directory, sys.argv = json.loads(line)
        if not (process_id := os.fork()):
            signal.alarm(TIMEOUT_SECONDS)
            os.chdir(working_directory)
            for descriptor, mode in enumerate(["rb", "wb", "wb"]):
                with open(os.path.join(stream_directory, str(descriptor)), mode) as file:
                    os.dup2(file.fileno(), descriptor)
            sys.exit(main_functions[sys.argv[0]]())
        print(os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1]), flush=True)


if __name__ == "__main__":
    serve_requests(*sys.argv[1:])
