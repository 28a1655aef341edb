"""A progress bar for long work, on standard error if that is a terminal."""

import os
import time
from contextlib import suppress

INITIAL_DELAY, REDRAW_INTERVAL = 1.0, 0.2  # seconds
SLOT_WIDTH, BAR_WIDTH = 26, 8  # terminal columns
# The stages of a pipeline share one line. Each draws in its own slot, by default the first.
SLOTS = {"hmm-count": 1, "hmm-fit": 2, "hmm-eval": 1}


class ProgressBar:
    def __init__(self) -> None:
        self.name = ""  # of the command
        self._is_enabled = os.isatty(2) and not os.isatty(1)
        self._next_draw_time = time.monotonic() + INITIAL_DELAY
        self._is_drawn = False

    def enable(self) -> None:
        """Draw even if standard output is the terminal, for a command that writes at its end."""
        self._is_enabled = os.isatty(2)

    def show(self, completed: int, total: int) -> None:
        """Show `completed` as a fraction of `total`, or as a byte count if `total` is 0."""
        if not self._is_enabled or time.monotonic() < self._next_draw_time:
            return
        self._next_draw_time, self._is_drawn = time.monotonic() + REDRAW_INTERVAL, True
        if total:
            fraction = min(completed / total, 1)
            bar = "#" * int(fraction * BAR_WIDTH)
            self._draw(f"{self.name} [{bar:{BAR_WIDTH}}] {fraction:.0%}")
        else:
            self._draw(f"{self.name} {completed / 1e6:.1f} MB")

    def clear(self) -> None:
        """Erase the bar, and disable it."""
        if self._is_drawn:
            self._draw("")
        self._is_enabled = self._is_drawn = False

    def _draw(self, text: str) -> None:
        indent = SLOTS.get(self.name, 0) * SLOT_WIDTH
        cursor_move = f"\x1b[{indent}C" if indent else ""
        with suppress(OSError):
            os.write(2, f"\r{cursor_move}{text:{SLOT_WIDTH}}\r".encode())
