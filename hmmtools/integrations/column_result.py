"""A column of words or entities: Arrow buffers, and the protocols by which libraries read them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

lazy import nanoarrow
lazy import numpy
lazy import pyarrow

from hmmtools.integrations._arrow_buffers import decode_strings

MAX_ARRAY_SIZE = (1 << 31) - 1  # in bytes, since offsets have 32 bits

StringBuffers = tuple[bytearray, bytearray]  # offsets and UTF-8 data


def _apply_validity(rows: list[Any], validity: bytearray, start: int) -> list[Any]:
    """Replace the null rows by None. `start` is the index of the first of `rows`."""
    return [row if validity[i >> 3] >> (i & 7) & 1 else None for i, row in enumerate(rows, start)]


def _group_items(items: list[Any], offsets: memoryview) -> list[Any]:
    """Split `items`, the first of which has the index `offsets[0]`, into rows."""
    first = offsets[0]
    return [items[low - first : high - first] for low, high in pairwise(offsets)]


class Chunk(NamedTuple):
    """The buffers of an Arrow array of strings, of lists of them, or of lists of structs."""

    row_count: int
    validity: bytearray
    list_offsets: bytearray | None  # None if each row is one string
    words: StringBuffers
    tags: StringBuffers | None

    def to_arrow(self) -> Any:
        """Return a nanoarrow array that shares the buffers."""
        make_array, string_type = nanoarrow.c_array_from_buffers, nanoarrow.string()
        if self.list_offsets is None:
            return make_array(string_type, self.row_count, [self.validity, *self.words])
        word_count = len(self.words[0]) // 4 - 1
        item_type, items = string_type, make_array(string_type, word_count, [None, *self.words])
        if self.tags:
            tags = make_array(string_type, word_count, [None, *self.tags])
            item_type = nanoarrow.struct({"word": string_type, "tag": string_type})
            items = make_array(item_type, word_count, [None], children=[items, tags])
        buffers = [self.validity, self.list_offsets]
        return make_array(nanoarrow.list_(item_type), self.row_count, buffers, children=[items])

    def decode_rows(self, start: int, stop: int) -> list[Any]:
        """Return the rows from `start` to `stop` as Python objects."""
        rows: list[Any]
        if self.list_offsets is None:
            rows = decode_strings(*self.words, start, stop)
        else:
            offsets = memoryview(self.list_offsets).cast("i")[start : stop + 1]
            word_start, word_end = offsets[0], offsets[-1]
            items: list[Any] = decode_strings(*self.words, word_start, word_end)
            if self.tags:
                tags = decode_strings(*self.tags, word_start, word_end)
                items = [{"word": word, "tag": tag} for word, tag in zip(items, tags, strict=True)]
            rows = _group_items(items, offsets)
        return _apply_validity(rows, self.validity, start)


class EntityChunk(NamedTuple):
    """The buffers of an Arrow array of lists of entities."""

    row_count: int
    validity: bytearray
    list_offsets: bytearray
    texts: StringBuffers
    starts: bytearray  # 32 bits each
    ends: bytearray
    types: StringBuffers

    def to_arrow(self) -> Any:
        """Return a nanoarrow array that shares the buffers."""
        make_array, count = nanoarrow.c_array_from_buffers, len(self.starts) // 4
        members = {
            "text": make_array(nanoarrow.string(), count, [None, *self.texts]),
            "start": make_array(nanoarrow.int32(), count, [None, self.starts]),
            "end": make_array(nanoarrow.int32(), count, [None, self.ends]),
            "type": make_array(nanoarrow.string(), count, [None, *self.types]),
        }
        item_type = nanoarrow.struct({name: array.schema for name, array in members.items()})
        items = make_array(item_type, count, [None], children=members.values())
        buffers = [self.validity, self.list_offsets]
        return make_array(nanoarrow.list_(item_type), self.row_count, buffers, children=[items])

    def decode_rows(self, start: int, stop: int) -> list[Any]:
        """Return the rows from `start` to `stop` as Python objects."""
        offsets = memoryview(self.list_offsets).cast("i")[start : stop + 1]
        low, high = offsets[0], offsets[-1]
        members = (
            decode_strings(*self.texts, low, high),
            memoryview(self.starts).cast("i")[low:high],
            memoryview(self.ends).cast("i")[low:high],
            decode_strings(*self.types, low, high),
        )
        items = [
            {"text": text, "start": entity_start, "end": entity_end, "type": entity_type}
            for text, entity_start, entity_end, entity_type in zip(*members, strict=True)
        ]
        return _apply_validity(_group_items(items, offsets), self.validity, start)


class Column:
    """A chunked Arrow array whose rows are Python lists when iterated or indexed.

    It has no `__arrow_c_array__` and is not a `collections.abc.Sequence`, because polars prefers
    both to the zero-copy stream.
    """

    def __init__(self, chunks: list[Chunk | EntityChunk]) -> None:
        self._chunks = chunks

    def __repr__(self) -> str:
        return f"<hmmtools Column of {len(self)} rows>"

    def __len__(self) -> int:
        return sum(chunk.row_count for chunk in self._chunks)

    def __iter__(self) -> Iterator[Any]:
        for chunk in self._chunks:
            yield from chunk.decode_rows(0, chunk.row_count)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        row = index + len(self) if index < 0 else index
        for chunk in self._chunks:
            if 0 <= row < chunk.row_count:
                return chunk.decode_rows(row, row + 1)[0]
            row -= chunk.row_count
        raise IndexError(f"index {index} is out of range for a column of {len(self)} rows")

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Ignore `requested_schema`, as the protocol allows; the consumer then casts."""
        arrays = [chunk.to_arrow() for chunk in self._chunks]
        return nanoarrow.Array.from_chunks(arrays).__arrow_c_stream__()

    def __arrow_array__(self, type: object = None) -> Any:
        """For pyarrow.array, which returns a ChunkedArray only if the offsets would overflow."""
        chunked = pyarrow.chunked_array(self, type)
        if chunked.num_chunks > 1 and chunked.nbytes <= MAX_ARRAY_SIZE:
            return chunked.combine_chunks()
        return chunked

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        """For numpy and pandas: one object for each row, even if all lists have one length."""
        if copy is False:
            raise ValueError("a Column cannot be converted to a numpy array with copy=False")
        return numpy.asarray(numpy.fromiter(self, object, len(self)), dtype)

    def to_pylist(self) -> list[Any]:
        return list(self)
