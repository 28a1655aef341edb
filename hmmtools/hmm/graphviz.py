"""Draws a first-order model or a Viterbi trellis in Graphviz's DOT language."""

import math
from collections.abc import Iterator

from hmmtools.hmm.model import IMPOSSIBLE, Hmm

MAX_DRAWN_STATES = 50
MAX_DRAWN_SYMBOLS = 8  # per state
MAX_LABEL_LENGTH = 80  # characters per line
FONT = "fontname=sans fontsize=11"
BEST_PATH_STYLE = 'color="#c0392b" penwidth=2'

ViterbiTable = list[tuple[list[float], list[int]]]  # each column's scores and backpointers


def _escape_line(line: str) -> str:
    """Truncate `line`, and escape whatever Graphviz would read as an escape or an entity."""
    printable = "".join(c if c.isprintable() else repr(c)[1:-1] for c in line[:MAX_LABEL_LENGTH])
    return printable.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _format_label(*lines: str) -> str:
    return 'label="' + "\\n".join(map(_escape_line, lines)) + '"'


def _format_probability(log_probability: float) -> str:
    return f"{math.exp(log_probability):.3g}"


def draw_model(hmm: Hmm) -> Iterator[str]:
    """Yield a graph of the states, their likeliest symbols, and the starts and transitions."""
    yield f"digraph model {{\n  rankdir=LR\n  node [shape=box style=rounded {FONT}]\n"
    yield f"  edge [{FONT}]\n  start [shape=plaintext]\n"
    node_ids = {state: f"s{i}" for i, state in enumerate(hmm.states)}
    for state, node_id in node_ids.items():
        emissions = sorted(hmm.emission[state].items(), key=lambda item: -item[1])
        lines = [
            f"{symbol}: {_format_probability(log_probability)}"
            for symbol, log_probability in emissions[:MAX_DRAWN_SYMBOLS]
        ]
        if len(emissions) > MAX_DRAWN_SYMBOLS:
            lines.append(f"and {len(emissions) - MAX_DRAWN_SYMBOLS} more")
        yield f"  {node_id} [{_format_label(state, '', *lines)}]\n"
        if state in hmm.start:
            label = _format_label(_format_probability(hmm.start[state]))
            yield f"  start -> {node_id} [style=dashed {label}]\n"
        for next_state, log_probability in hmm.transition[state].items():
            label = _format_label(_format_probability(log_probability))
            yield f"  {node_id} -> {node_ids[next_state]} [{label}]\n"
    yield "}\n"


def draw_trellis(
    states: list[str], symbols: list[str], table: ViterbiTable, path: list[int]
) -> Iterator[str]:
    """Yield a graph with a column of scores and backpointers per symbol, highlighting `path`."""
    yield f"digraph trellis {{\n  layout=neato\n  node [shape=box style=rounded {FONT}]\n"
    yield "  edge [color=gray55 arrowsize=0.6 tailport=e headport=w]\n"
    label_length = min(max(map(len, [*states, *symbols])), MAX_LABEL_LENGTH)
    column_width = max(1.25, 0.5 + 0.16 * label_length)  # inches
    for i, (symbol, (scores, backpointers)) in enumerate(zip(symbols, table, strict=True)):
        x = f"{i * column_width:.2f}"
        yield f'  o{i} [shape=plaintext fontsize=16 pos="{x},0!" {_format_label(symbol)}]\n'
        for state, score in enumerate(scores):
            style = BEST_PATH_STYLE if [state] == path[i : i + 1] else ""
            if score == IMPOSSIBLE:
                style = "color=gray80 fontcolor=gray60"
            position = f'pos="{x},{0.1 - 0.75 * (state + 1):.2f}!"'
            label = _format_label(states[state], f"{score:.4g}")
            yield f"  n{i}_{state} [{position} {label} {style}]\n"
            if i and score > IMPOSSIBLE:
                yield f"  n{i - 1}_{backpointers[state]} -> n{i}_{state} [{style}]\n"
    yield "}\n"
