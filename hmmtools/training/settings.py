"""The options of fitting a model, and their limits."""

import warnings
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

from hmmtools.errors import format_parameter
from hmmtools.model.container import MAX_FILE_SIZE
from hmmtools.model.model_file import Model
from hmmtools.native.memory import MIB
from hmmtools.training.memory_budget import MemoryBudget
from hmmtools.training.trigram_estimator import ProgressCallback

DEFAULT_MEMORY = 512 * MIB
DEFAULT_MAX_SIZE = 32 * MIB
MIN_MODEL_SIZE = MIB // 4
MAX_ALPHABET_SIZE = 50_000
# Twice the bytes that a character takes in the file, so that half of a small model is for n-grams.
FILE_BYTES_PER_CHARACTER = 256


class Settings(NamedTuple):
    order: int = 2
    refine: bool = True  # add the classifier's scores; the opposite of `plain`
    base: Model | None = None
    new_standard: bool = False
    max_size: int | None = None  # bytes of the model file; see `get_size_limit`
    memory: int = DEFAULT_MEMORY  # bytes
    temporary_directory: str | None = None
    report_progress: ProgressCallback = lambda done, total: None
    report_warning: Callable[[str], None] = warnings.warn

    def get_base_size(self) -> int:
        return self.base.size if self.base else 0

    def get_size_limit(self) -> int:
        """Return `max_size`, or a default at which the base model need not be pruned."""
        if self.max_size is not None:
            return self.max_size
        return min(DEFAULT_MAX_SIZE + self.get_base_size(), MAX_FILE_SIZE - 1)

    def get_max_alphabet_size(self) -> int:
        return min(MAX_ALPHABET_SIZE, self.get_size_limit() // FILE_BYTES_PER_CHARACTER)

    def create_memory_budget(self) -> MemoryBudget:
        return MemoryBudget(self.memory, self.get_size_limit(), self.get_base_size())

    def validate(self) -> None:
        """Raise ValueError if a setting is out of range or conflicts with another."""
        if not isinstance(self.max_size, Real | None):
            raise TypeError(
                f"{format_parameter('max_size')} must be a number of bytes, got {self.max_size!r}"
            )
        if self.order not in (1, 2):
            raise ValueError(f"{format_parameter('order')} must be 1 or 2, got {self.order!r}")
        if self.order == 1 and self.base:
            raise ValueError(
                f"{format_parameter('base')} needs {format_parameter('order', 2)}, got 1"
            )
        if self.base and not self.refine:
            raise ValueError(
                f"{format_parameter('plain', True)} cannot change a base model; remove it"
            )
        if self.new_standard and not self.base:
            raise ValueError(
                f"{format_parameter('new_standard', True)} needs a base model; "
                f"name one with {format_parameter('base')}"
            )
        if not MIN_MODEL_SIZE <= self.get_size_limit() < MAX_FILE_SIZE:
            raise ValueError(
                f"{format_parameter('max_size')} must be from {MIN_MODEL_SIZE // 1024}K "
                f"to under 2G, got {self.max_size} bytes"
            )
