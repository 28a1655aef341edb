"""Divides the memory limit of fitting among its stages. All sizes are in bytes."""

from hmmtools.errors import HmmError, format_parameter
from hmmtools.io._radix_sort import RECORD_SIZE
from hmmtools.native.memory import INTERPRETER_MEMORY, MIB, compute_available_memory
from hmmtools.training._crf_adaptation import BYTES_PER_DELTA, BYTES_PER_SYMBOL

STATISTICS_MEMORY = 3 * MIB
BASE_OVERHEAD = 4 * MIB  # beside the base model's file
HMM_BYTES_PER_SYMBOL = 350  # still in use once the first-order model is packed
ESTIMATOR_BYTES_PER_SYMBOL = 620  # in the classifier and the smoother
BYTES_PER_LEXICON_ITEM = 400  # a tagged word, or an n-gram with the words that it chains into
BYTES_PER_EVENT = 330  # one count of a generic HMM, until the model is packed
TABLE_OVERHEAD = 1.1  # peak memory while building tables, per byte of them
TAGGER_OVERHEAD = 3  # the same for a tagger
POS_LEXICON_MEMORY = 3 * MIB  # its character tables
VERIFIER_OVERHEAD = 8 * MIB  # its character tables and its decode buffer
TAGGED_BATCH_MEMORY = 4 * MIB  # the records of one block of tagged words
# Sorted results stay in memory only if the limit exceeds other needs by this much.
FITTING_HEADROOM, ADAPTATION_HEADROOM = 64 * MIB, 256 * MIB


class MemoryBudget:
    """Each stage requests its memory in turn, and reserves whatever outlives it."""

    def __init__(self, memory: int, max_size: int, base_size: int) -> None:
        self._total, self._base_size = compute_available_memory(memory), base_size
        self._reserved = STATISTICS_MEMORY + (base_size + BASE_OVERHEAD if base_size else 0)
        headroom = ADAPTATION_HEADROOM if base_size else FITTING_HEADROOM
        surplus = max(self._total - self._reserved - max_size - headroom, 0)
        # Each of the two sorted results stays in memory if it is at most this large.
        self.max_in_memory_size = surplus // 4

    def _require_memory(self, required: int, remedy: str | None = None) -> int:
        """Return the unreserved memory, or raise HmmError if it is less than `required`.

        `remedy` is the alternative to a higher limit; by default, a lower `max_size`.
        """
        if self._reserved + required > self._total:
            size = (self._reserved + required + INTERPRETER_MEMORY) // MIB + 1
            remedy = remedy or f"lower {format_parameter('max_size')}"
            raise HmmError(
                f"this model needs at least {format_parameter('memory', f'{size}M')}; "
                f"raise {format_parameter('memory')}, or {remedy}"
            )
        return self._total - self._reserved

    def check_events(self, count: int) -> None:
        """Raise HmmError unless `count` distinct events of a generic HMM fit."""
        self._require_memory(count * BYTES_PER_EVENT - STATISTICS_MEMORY, "use fewer symbols")

    def get_sort_memory(self, other_size: int = 0) -> int:
        """Return the memory for sorting while `other_size` bytes are used for something else."""
        return self._require_memory(2 * MIB + other_size) - other_size

    def get_tagger_sort_memory(self, size: int) -> int:
        """Return the memory for sorting while a tagger of up to `size` bytes is built."""
        return self._require_memory(TAGGER_OVERHEAD * size + MIB) - TAGGER_OVERHEAD * size

    def reserve_memory(self, size: int) -> None:
        self._reserved += size

    def _reserve_results(self, symbol_count: int) -> None:
        self._reserved += 2 * self.max_in_memory_size + HMM_BYTES_PER_SYMBOL * symbol_count

    def reserve_for_estimation(self, symbol_count: int) -> int:
        """Reserve the sorted results; return the memory for sorting beside the estimator."""
        self._reserve_results(symbol_count)
        estimator_size = ESTIMATOR_BYTES_PER_SYMBOL * symbol_count
        return self._require_memory(estimator_size + MIB) - estimator_size

    def reserve_for_adaptation(
        self, symbol_count: int, trigram_count: int, delta_count: int, is_verified: bool
    ) -> int:
        """Reserve the sorted results; return the memory for sorting beside the CRF adapter.

        The Markov chain of `trigram_count` transitions uses that same memory until training ends.
        """
        self._reserve_results(symbol_count)
        adapter_size = (
            BYTES_PER_SYMBOL * symbol_count + BYTES_PER_DELTA * delta_count + self._base_size // 3
        )
        required = adapter_size + max(RECORD_SIZE * trigram_count, MIB)
        if is_verified:  # needs the tables and a copy of the model, after the adapter is freed
            model_size = self._base_size + 2 * RECORD_SIZE * delta_count
            required = max(required, int((TABLE_OVERHEAD + 1) * model_size) + VERIFIER_OVERHEAD)
        return self._require_memory(required, "use fewer counts") - adapter_size

    def check_tables(self, size: int) -> None:
        """Raise HmmError unless tables of about `size` bytes can be built."""
        self._require_memory(int(TABLE_OVERHEAD * size))
