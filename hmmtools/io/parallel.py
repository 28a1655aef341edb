"""Processes blocks in several threads, and writes the results in input order.

There is no work queue. Each thread reads a block, processes it, waits until the previous block has
been written, and writes its own. Memory is therefore bounded, and the output for a line is written
as soon as the line has been read.
"""

import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
lazy from queue import SimpleQueue

from hmmtools.errors import HmmError, format_parameter
from hmmtools.io.text_reader import Block

MAX_THREADS = 8  # reading and writing are serial, so more threads would only take memory
MIN_PARALLEL_BLOCK_SIZE = 1 << 15  # bytes; threads start after the first block of this size

Write = Callable[[memoryview], object]
Worker = Callable[[Block, Write], None]  # all blocks of one long line must go to the same worker


def _read_cpu_quota(root: str = "/sys/fs/cgroup") -> float:
    """Return the container's CPU quota in cores (cgroups v2 or v1), or else MAX_THREADS."""
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        fields: list[str] = []
        with suppress(OSError):
            for name in names:
                with open(os.path.join(root, name), encoding="ascii") as file:
                    fields += file.read().split()
        if len(fields) == 2 and fields[0].isdigit():
            return int(fields[0]) / int(fields[1])
    return MAX_THREADS


def count_available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, math.ceil(_read_cpu_quota()))


def get_thread_count(jobs: int | None) -> int:
    """Return `jobs`, or one thread per available core if it is None; at most MAX_THREADS."""
    if jobs is not None and jobs < 1:
        raise ValueError(f"{format_parameter('jobs')} must be 1 or more, got {jobs}")
    return min(jobs or count_available_cores(), MAX_THREADS)


def process_blocks(
    blocks: Iterator[Block], create_worker: Callable[[], Worker], write: Write, jobs: int | None
) -> None:
    """Pass each block to a worker. `create_worker` is called once for each thread.

    The calling thread does the work until a large block arrives, so that a short or interactive
    input starts no threads.
    """
    thread_count, worker = get_thread_count(jobs), create_worker()
    for block in blocks:
        worker(block, write)
        is_large = len(block.data) >= MIN_PARALLEL_BLOCK_SIZE
        if thread_count > 1 and is_large and block.data.endswith(b"\n"):
            other_workers = [create_worker() for _ in range(thread_count - 1)]
            _OrderedWorkerPool(blocks, write).run_workers([worker, *other_workers])


class _OrderedWorkerPool:
    """Orders the output with a chain of locks: each block's lock is held until it is written."""

    def __init__(self, blocks: Iterator[Block], write: Write) -> None:
        self._blocks, self._write = blocks, write
        self._read_lock = threading.Lock()
        self._last_block_lock = threading.Lock()  # that of the block that was read last
        self._is_stopped = False
        self._results: SimpleQueue[Exception | None] = SimpleQueue()  # None: a thread has ended

    def run_workers(self, workers: list[Worker]) -> None:
        """Run each worker in a thread until the input ends.

        Raise the first error in input order, even if another thread is still blocked in a read.
        """
        try:
            for worker in workers:
                try:
                    threading.Thread(target=self._run_worker, args=(worker,), daemon=True).start()
                except RuntimeError:
                    remedy = f"use {format_parameter('jobs', 1)}"
                    raise HmmError(f"the system gives no more threads; {remedy}") from None
            for _ in workers:
                if error := self._results.get():
                    raise error
        finally:
            self._is_stopped = True

    def _run_worker(self, worker: Worker) -> None:
        while not self._is_stopped and self._process_next_block(worker):
            pass
        self._results.put(None)

    def _process_next_block(self, worker: Worker) -> bool:
        """Read, process and write one block. Return False at the end of input or on an error."""

        def write_in_order(data: memoryview) -> None:
            with previous_lock:
                if not self._is_stopped:
                    self._write(data)

        block_lock = threading.Lock()
        with block_lock:
            try:
                with self._read_lock:
                    previous_lock, self._last_block_lock = self._last_block_lock, block_lock
                    block = next(self._blocks, None)
                    # Hold the read lock through a long line, so that one worker gets all of it.
                    while block and not block.data.endswith(b"\n"):
                        worker(block, write_in_order)
                        block = next(self._blocks, None)
                if block:
                    worker(block, write_in_order)
            except Exception as error:
                with previous_lock:
                    self._results.put(error)
                    self._is_stopped = True
                return False
            with previous_lock:
                return block is not None
