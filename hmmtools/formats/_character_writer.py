"""The interface between the readers of labeled characters and their writers.

corpus       ──WordSplitter──┐                       ┌──BmesWriter─────────▶ hmm-pairs(5)
                             ├─▶ CharacterWriter ────┤
hmm-pairs(5) ──BmesParser────┘                       └──CountRecordWriter──▶ count records

bmes-tag connects the upper two, hmm-count the lower two, and `train` a WordSplitter to a
CountRecordWriter.
"""

import cython
from cython import cclass, cfunc, exceptval, inline, pointer
from cython.cimports.hmmtools.formats.labeled_character import LabeledCharacter
from cython.cimports.hmmtools.native.types import copy_bytes, get_buffer_pointer, isize, u8p


@cython.final
@cclass
class OutputBuffer:
    """A growable byte buffer. Call `reserve`, write at `cursor`, and advance `cursor`."""

    storage: bytearray
    start: u8p
    cursor: u8p
    limit: u8p

    def __init__(self) -> None:
        self.storage = bytearray()
        self.start = self.cursor = self.limit = get_buffer_pointer(self.storage)

    @cfunc
    @inline
    @exceptval(-1, check=False)
    def reserve(self, size: isize) -> cython.int:
        """Ensure that `size` bytes can be written at `cursor`, which may move."""
        if self.limit - self.cursor < size:
            self.grow(size)
        return 0

    def grow(self, size: isize) -> None:
        used_size: isize = self.cursor - self.start
        self.storage += bytes(used_size + size)
        self.start = get_buffer_pointer(self.storage)
        self.cursor, self.limit = self.start + used_size, self.start + len(self.storage)

    def take_bytes(self) -> bytes:
        """Return the content, and empty the buffer."""
        size: isize = self.cursor - self.start
        self.cursor = self.start
        return copy_bytes(self.start, size)


@cclass
class CharacterWriter:
    """Converts sentences of labeled characters to bytes. The labels must be in a valid order.

    The C methods return 0, or -1 for an exception: `void` would cost a call of PyErr_Occurred.
    """

    @cfunc
    @exceptval(-1, check=False)
    def write_character(self, character: pointer[LabeledCharacter]) -> cython.int:
        raise NotImplementedError

    @cfunc
    @exceptval(-1, check=False)
    def end_sentence(self) -> cython.int:
        """End the current sentence, which must not be empty."""
        raise NotImplementedError

    def take_output(self) -> bytes:
        """Return the output since the previous call."""
        raise NotImplementedError
