from typing import Annotated

from typer import Option

from hmmtools.cli import options, process
from hmmtools.native.memory import MIB
from hmmtools.training import counting
lazy from hmmtools.model.model_file import Model
lazy from hmmtools.training.baum_welch import compute_expected_counts

app = process.create_app()


@app.command()
def hmm_count(
    files: options.Files = None,
    any_states: Annotated[
        bool, Option("--any", help="Take any symbols and states, for hmm-fit --order 1.")
    ] = False,
    merge: Annotated[bool, Option("--merge", help="Read counts, not pairs, and sum them.")] = False,
    expect: Annotated[
        str | None,
        Option(
            "--expect", metavar="MODEL", help="Read unlabelled sequences; write expected counts."
        ),
    ] = None,
    chars: options.Characters = False,
    weight: Annotated[
        int, Option("--weight", min=1, max=10**18, metavar="N", help="Count everything N times.")
    ] = 1,
    memory: options.Memory = f"{counting.DEFAULT_MEMORY // MIB}M",
    encoding: options.Encoding = "utf-8",
    version: options.Version = False,
) -> None:
    """Count the pairs that bmes-tag writes, for hmm-fit."""
    if expect is not None and merge:
        raise process.UsageError("--merge does not go with --expect")
    if expect is None and chars:
        raise process.UsageError("--chars needs --expect")
    if expect is not None:
        sources = process.open_sources(files, encoding)
        hmm = Model.load(expect).read_hmm()
        process.write_records(compute_expected_counts(hmm, sources, chars, weight))
        return
    batches = (
        batch
        for source in process.open_sources(files, encoding)
        for batch in (
            counting.read_counts(source, weight)
            if merge
            else counting.read_labeled_characters(source, weight, any_states)
        )
    )
    maybe_sorted = merge and len(files or ()) <= 1
    budget = options.parse_memory_budget(memory)
    process.write_records(counting.sum_counts(batches, budget, maybe_sorted))


def main() -> None:
    process.run_command(app, "hmm-count", training_stage=True)
