"""Finds the words or entities of an Arrow column in batches, without creating Python strings."""

import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from hmmtools.integrations._arrow_buffers import (
    TAG_SEPARATOR,
    WORD_SEPARATOR,
    StringChunk,
    build_entity_buffers,
    parse_lines,
)
from hmmtools.integrations.column_result import Chunk, Column, EntityChunk
from hmmtools.io import parallel
from hmmtools.io._utf8 import find_invalid_byte
from hmmtools.segmentation import file_segmenter
from hmmtools.segmentation._stream_writer import LF_IN_ROW
from hmmtools.segmentation._workspace import DecoderConfigOwner
from hmmtools.segmentation.options import SegmenterOptions
from hmmtools.segmentation.row_segmenter import RowSegmenter, encode_row_delimiter
from hmmtools.segmentation.tagger_config import TaggerConfig
lazy from hmmtools.integrations.polars_column import PolarsColumn
lazy from hmmtools.ner.finder import EntityFinder

try:
    import nanoarrow
except ImportError:
    raise ImportError("columns need nanoarrow; install hmmtools with the extra arrow") from None

BATCH_SIZE = 1 << 19  # bytes of text
MAX_OUTPUT_SIZE = (1 << 31) - 64  # bytes for one batch, whose offsets have 32 bits
OFFSET_WIDTHS = {"u": 4, "U": 8, "vu": 16}  # bytes in an offset or a view, by Arrow format string
INDEX_WIDTHS = {"c": 1, "s": 2, "i": 4, "l": 8}  # in bytes, by the format of a dictionary's indices
NULL_FORMAT = "n"
CAST_HINT = 'cast it first, as with astype("string") in pandas'
ENCODING_MESSAGE = "the column holds bytes that are not UTF-8"

Batch = tuple[StringChunk, int, int]  # a chunk, a start row and an exclusive end row


class ColumnStyle(NamedTuple):
    search: bool
    pos: bool
    delimiter: str | None  # None for lists
    bm25: bool = False

    def build_chunk(self, lines: bytearray, row_count: int, validity: bytearray) -> Chunk:
        """Convert the output of a RowSegmenter to Arrow buffers."""
        if len(lines) > MAX_OUTPUT_SIZE:
            raise ValueError("the words of one row take over 2 GB; split it into several rows")
        buffers = parse_lines(lines, row_count, self.delimiter is not None)
        row_offsets, word_offsets, word_data, tag_offsets, tag_data = buffers
        if self.delimiter is not None:
            if "\n" in self.delimiter:
                word_data = word_data.replace(LF_IN_ROW, b"\n")
            return Chunk(row_count, validity, None, (word_offsets, word_data), None)
        tags = (tag_offsets, tag_data) if self.pos else None
        return Chunk(row_count, validity, row_offsets, (word_offsets, word_data), tags)


def _open_stream(column: Any) -> Any:
    if not hasattr(column, "__arrow_c_stream__") and not hasattr(column, "__arrow_c_array__"):
        raise TypeError(f"the column must be an Arrow column, got {type(column).__name__}")
    try:
        return nanoarrow.c_array_stream(column)
    except TypeError, ValueError, OverflowError:
        # pandas converts Python objects on export, and infers the type from the first value.
        for index, value in column.dropna().items() if _is_series(column, "pandas") else ():
            if not isinstance(value, str):
                raise TypeError(
                    f"the column must hold strings, but has the {type(value).__name__} "
                    f"{value!r:.40} at index {index!r}; {CAST_HINT}"
                ) from None
        raise


def _is_series(column: object, library: str) -> bool:
    """Test for the Series class of `library` without importing it."""
    return isinstance(column, getattr(sys.modules.get(library), "Series", ()))


def _read_strings(schema: Any, chunk: Any) -> StringChunk:
    """Wrap the buffers of one chunk, which may be dictionary-encoded or all null."""
    # polars exports the null type with a buffer, which `view` rejects.
    if schema.format == NULL_FORMAT or (view := chunk.view()).null_count == chunk.length:
        return StringChunk(OFFSET_WIDTHS["u"], 0, bytes(chunk.length // 8 + 1), [b"", b""])
    if schema.dictionary is None and schema.format not in OFFSET_WIDTHS:
        type_name = nanoarrow.Schema(schema).type.name
        raise TypeError(f"the column must hold strings, not {type_name}; {CAST_HINT}")
    validity, *buffers = view.buffers
    validity = validity if len(validity) else None
    if schema.dictionary is None:
        return StringChunk(OFFSET_WIDTHS[schema.format], view.offset, validity, buffers)
    strings = _read_strings(schema.dictionary, chunk.dictionary)
    width = INDEX_WIDTHS[schema.format.lower()]
    min_length = strings.set_indices(width, view.offset, validity, buffers[0], view.length)
    if min_length > view.dictionary.length:
        raise ValueError(
            f"the column has the index {min_length - 1}, "
            f"but its dictionary has {view.dictionary.length} values"
        )
    return strings


def _split_into_batches(column: object) -> Iterator[Batch]:
    with _open_stream(column) as chunks:
        schema = chunks.get_schema()
        for chunk in chunks:
            if not chunk.length:
                continue
            strings = _read_strings(schema, chunk)
            start = 0
            while start < chunk.length:
                end = strings.find_batch_end(start, chunk.length, BATCH_SIZE)
                yield strings, start, end
                start = end


def _map_batches(
    process_batch: Callable[[Batch], Chunk | EntityChunk], column: object, jobs: int | None
) -> Column | PolarsColumn:
    """Process `column` in up to `jobs` threads. Each batch becomes one chunk of the result."""
    empty_batch = StringChunk(OFFSET_WIDTHS["u"], 0, None, [b"", b""]), 0, 0
    batches = list(_split_into_batches(column)) or [empty_batch]
    thread_count = min(parallel.get_thread_count(jobs), len(batches))
    if thread_count > 1:
        with ThreadPoolExecutor(thread_count) as pool:
            result = Column(list(pool.map(process_batch, batches)))
    else:
        result = Column(list(map(process_batch, batches)))
    return PolarsColumn(result) if _is_series(column, "polars") else result


def find_column_entities(
    finder: EntityFinder, column: object, jobs: int | None
) -> Column | PolarsColumn:
    type_names = [name.encode() for name in finder.types]

    def find_batch_entities(batch: Batch) -> EntityChunk:
        strings, start, end = batch
        text, inner_lf_counts, validity = strings.copy_rows(start, end)
        if len(text) > MAX_OUTPUT_SIZE:
            raise ValueError("one row takes over 2 GB; split it into several rows")
        if find_invalid_byte(data := bytes(text)) >= 0:
            raise ValueError(ENCODING_MESSAGE)
        spans = finder.find_spans(data)
        buffers = build_entity_buffers(data, inner_lf_counts, end - start, spans, type_names)
        return EntityChunk(end - start, validity, *buffers)

    return _map_batches(find_batch_entities, column, jobs)


def cut_column(
    config: DecoderConfigOwner,
    tagger_config: TaggerConfig | None,
    options: SegmenterOptions,
    column: object,
    style: ColumnStyle,
    jobs: int | None,
) -> Column | PolarsColumn:
    file_segmenter.check_delimiter(style.delimiter or "")
    if style.bm25:
        file_segmenter.check_bm25_options(search=style.search, pos=style.pos)
    if style.delimiter is None:
        delimiter, tag_separator = WORD_SEPARATOR, TAG_SEPARATOR
    else:
        delimiter, tag_separator = encode_row_delimiter(style.delimiter), b"/"
    tag_names = tagger_config.tag_names if tagger_config and style.pos else []
    tag_suffixes = [tag_separator + name.encode() for name in tag_names]
    thread_state = threading.local()

    def segment_batch(batch: Batch) -> Chunk:
        strings, start, end = batch
        if not hasattr(thread_state, "segmenter"):
            writer = file_segmenter.create_writer(
                config,
                tagger_config,
                tag_suffixes,
                "words",
                delimiter,
                style.search,
                bm25=style.bm25,
            )
            thread_state.segmenter = RowSegmenter(writer, options)
        text, inner_lf_counts, validity = strings.copy_rows(start, end)
        try:
            lines = thread_state.segmenter.segment_rows(text, inner_lf_counts)
        except UnicodeError:
            raise ValueError(ENCODING_MESSAGE) from None
        return style.build_chunk(lines, end - start, validity)

    return _map_batches(segment_batch, column, jobs)
