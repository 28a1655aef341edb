"""Columns of a data frame and JSON Lines, compared with rjieba."""

import json
import random

from harness import PEER_COMMAND, measure_times, print_row, write_lines
from speed import read_varied_text

from hmmtools import Segmenter


def measure_columns(rows):
    import polars
    import rjieba

    column, segmenter = polars.Series(rows), Segmenter()
    *own_times, peer_time = measure_times(
        lambda: polars.Series(segmenter.cut_column(column, jobs=1)),
        lambda: polars.Series(segmenter.cut_column(column, jobs=2)),
        lambda: column.map_elements(rjieba.cut, return_dtype=polars.List(polars.String)),
    )
    return [f"{peer_time / seconds:.1f}" for seconds in own_times]


def measure_records(rows):
    write_lines(
        "records",
        (json.dumps({"id": i, "text": row}, ensure_ascii=False) for i, row in enumerate(rows)),
    )
    commands = [f"hmm-cut -j {jobs} --field text records" for jobs in (1, 2)]
    *own_times, peer_time = measure_times(
        *commands, f"{PEER_COMMAND} rjieba_json < records", repeat_count=2
    )
    return [f"{peer_time / seconds:.1f}" for seconds in own_times]


def run_benchmark():
    rows = random.Random(1).choices(read_varied_text(), k=300_000)
    joined_text = "\n".join(rows)
    long_rows = [joined_text[offset : offset + 700] for offset in range(0, len(joined_text), 700)]
    print_row("times rjieba's speed", "one thread", "two")
    print_row("polars, 1,000 lines", *measure_columns(rows[:1000]))
    print_row("polars, 100,000 lines", *measure_columns(rows[:100_000]))
    print_row("JSON Lines, a line in each", *measure_records(rows))
    print_row("JSON Lines, 2 KB in each", *measure_records(long_rows))
