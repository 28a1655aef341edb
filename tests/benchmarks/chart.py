"""Draws the README's chart of speed against accuracy, as man/speed-and-accuracy.svg."""

import math
import os
import statistics

from accuracy import CHINESE_TEST_SETS, compute_score
from harness import BENCHMARK_DIRECTORY, PEER_COMMAND, measure_times, print_row, run_shell
from speed import write_input

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 330, 64, 610, 44, 280
SPEEDS, SCORES = [0.1, 1, 10, 100, 1000], [0.75, 0.8, 0.85, 0.9, 0.95]
HMMTOOLS_COLOUR, PEER_COLOUR, TEXT_COLOUR, GRID_COLOUR = "#c0392b", "#4a6fa5", "#333333", "#e2e2e2"


def compute_x(speed):
    return LEFT + (RIGHT - LEFT) * math.log(speed / SPEEDS[0]) / math.log(SPEEDS[-1] / SPEEDS[0])


def compute_y(f1):
    return BOTTOM - (BOTTOM - TOP) * (f1 - SCORES[0]) / (SCORES[-1] - SCORES[0])


def render_label(x, y, content, anchor="middle", attributes=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {attributes}>{content}</text>'


def render_chart(points):
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        f'font-family="sans-serif" font-size="13" fill="{TEXT_COLOUR}">'
    )
    yield f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>'
    yield render_label(16, 24, "Word F1, the mean of PKU, MSR, CityU and GSDSimp", "start")
    yield render_label(
        (LEFT + RIGHT) / 2, HEIGHT - 10, "MB of text a second, on one core (log scale)"
    )
    for speed in SPEEDS:
        yield f'<path d="M{compute_x(speed):.0f} {TOP}V{BOTTOM}" stroke="{GRID_COLOUR}"/>'
        yield render_label(compute_x(speed), BOTTOM + 18, speed)
    for f1 in SCORES:
        yield f'<path d="M{LEFT} {compute_y(f1):.0f}H{RIGHT}" stroke="{GRID_COLOUR}"/>'
        yield render_label(LEFT - 8, compute_y(f1) + 4, f"{f1:.2f}", "end")
    for name, (speed, f1) in points.items():
        colour = f'fill="{HMMTOOLS_COLOUR if name == "hmmtools" else PEER_COLOUR}"'
        yield f'<circle cx="{compute_x(speed):.0f}" cy="{compute_y(f1):.0f}" r="6" {colour}/>'
        yield render_label(
            compute_x(speed) + 11, compute_y(f1) + 4, name, "start", f'{colour} font-weight="bold"'
        )
    yield "</svg>"


def run_benchmark():
    full_input = write_input("varied")
    run_shell(f"head -n 60000 {full_input} > part")  # a smaller input for the slow peers
    points = {}
    print_row("", "MB/s", "mean f1")
    for name, command, path in (
        ("hmmtools", "hmm-cut -j 1", full_input),
        ("rjieba", f"{PEER_COMMAND} rjieba", full_input),
        ("jieba", f"{PEER_COMMAND} jieba", "part"),
        ("wapic", f"env OMP_NUM_THREADS=1 {PEER_COMMAND} wapic", "part"),
    ):
        (seconds,) = measure_times(
            f"{command} < {path}", repeat_count=3 if path == full_input else 1
        )
        f1 = statistics.mean(
            float(compute_score(command, test_set)) for test_set in CHINESE_TEST_SETS
        )
        points[name] = os.path.getsize(path) / 1e6 / seconds, f1
        print_row(name, f"{points[name][0]:.2f}", f"{f1:.3f}")
    (BENCHMARK_DIRECTORY.parents[1] / "man/speed-and-accuracy.svg").write_text(
        "\n".join(render_chart(points)) + "\n"
    )
