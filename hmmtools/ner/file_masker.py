"""Masks the entities in files as hmm-ner does: block by block, in threads."""

import json
import marshal
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import IO

from hmmtools.formats import fields
from hmmtools.io import parallel
from hmmtools.io.files import add_error_filename
from hmmtools.io.text_reader import Block, Source
from hmmtools.ner._masking import Masker
from hmmtools.ner.file_tagger import read_entity_blocks
from hmmtools.ner.writer_factory import create_plain_state, create_spool, create_writer
from hmmtools.segmentation.model import SegmentationModel
from hmmtools.segmentation.tagger_config import get_entity_types
lazy from hmmtools.formats._jsonl import JsonLinesRewriter

Ranges = list[int]  # the start and the end of each range of bytes


class BlockMasker(ABC):
    """The worker of one thread."""

    def __init__(self, model: SegmentationModel, types: list[str], is_json: bool = False) -> None:
        names = [json.dumps(x, ensure_ascii=False)[1:-1] if is_json else x for x in types]
        is_name_type = bytes(name in get_entity_types(model) for name in types)
        self._masker = Masker([f"<{name}>".encode() for name in names], is_name_type, is_json)
        self._writer = create_writer(create_plain_state(model), "masks", types)

    def _mask_ranges(self, data: bytes, ranges: Ranges, text: bytes) -> bytearray:
        """`text` has the characters of the ranges, with a TAB or, after a record, an LF."""
        spans = bytearray()
        self._writer.process_text(text, spans.extend)
        return self._masker.mask_ranges(data, ranges, text.decode().encode("utf-32-le"), spans)

    @abstractmethod
    def mask_block(self, block: Block) -> Iterator[bytearray]:
        """Yield the output that is final."""

    def __call__(self, block: Block, write: parallel.Write) -> None:
        with block.add_error_location():
            for output in self.mask_block(block):
                write(memoryview(output.removesuffix(b"\n") if block.has_added_lf else output))


class LineMasker(BlockMasker):
    """A line of several blocks waits in a temporary file until all its names are known."""

    _spool: IO[bytes] | None = None
    _pending_text = ""  # the end of the long line so far, whose entities are not final

    def _spool_part(self, data: bytes) -> None:
        spans, text = bytearray(), self._pending_text + data.decode()
        final_length = self._writer.process_text(data, spans.extend)
        self._masker.add_names(text.encode("utf-32-le"), spans)
        self._spool = self._spool or create_spool()
        marshal.dump((text, final_length, spans), self._spool)
        self._pending_text = text[final_length:]

    def _mask_spool(self, spool: IO[bytes]) -> Iterator[bytearray]:
        with spool:
            spool.seek(0)
            text = ""
            while not text.endswith("\n"):
                text, final_length, spans = marshal.load(spool)
                data, utf32 = text[:final_length].encode(), text.encode("utf-32-le")
                yield self._masker.mask_ranges(data, [0, len(data)], utf32, bytearray(spans))

    def mask_block(self, block: Block) -> Iterator[bytearray]:
        data = block.data
        if not data.endswith(b"\n"):
            self._spool_part(data)
            return
        if spool := self._spool:
            line_end = data.index(b"\n") + 1
            self._spool_part(data[:line_end])
            self._spool, data = None, data[line_end:]
            yield from self._mask_spool(spool)
        yield self._mask_ranges(data, [0, len(data)], data)


class ColumnMasker(BlockMasker):
    def __init__(self, model: SegmentationModel, types: list[str], columns: list[int]) -> None:
        super().__init__(model, types)
        self._columns = columns  # counted from 1

    def mask_block(self, block: Block) -> Iterator[bytearray]:
        ranges: Ranges = []
        records, line_start = [], 0
        for line in block.data.split(b"\n")[:-1]:
            cells = line.split(b"\t")
            starts = list(accumulate((len(cell) + 1 for cell in cells), initial=line_start))
            if columns := [column for column in self._columns if column <= len(cells)]:
                ranges += [x for n in columns for x in (starts[n - 1], starts[n] - 1)]
                records.append(b"\t".join([cells[column - 1] for column in columns]))
            line_start = starts[-1]
        yield self._mask_ranges(block.data, ranges, b"\n".join([*records, b""]))


class RecordMasker(BlockMasker):
    def __init__(self, model: SegmentationModel, types: list[str], keys: list[str]) -> None:
        super().__init__(model, types, is_json=True)
        self._rewriter = JsonLinesRewriter(keys)

    def mask_block(self, block: Block) -> Iterator[bytearray]:
        self._rewriter.extract_strings(block.data)
        # A range is inside the quotes of its string.
        ranges = [x for start, end in self._rewriter.spans for x in (start + 1, end - 1)]
        records = fields.join_strings_by_line(self._rewriter).values()
        yield self._mask_ranges(block.data, ranges, b"\n".join([*records, b""]))


def mask_files(
    model: SegmentationModel,
    sources: Iterable[Source],
    write: parallel.Write,
    types: list[str],
    selected_fields: fields.Fields,
    jobs: int | None,
) -> None:
    keys, columns = fields.split_fields(selected_fields)

    def create_worker() -> parallel.Worker:
        if keys:
            return RecordMasker(model, types, keys)
        return ColumnMasker(model, types, columns) if columns else LineMasker(model, types)

    verbatim_sources = (source._replace(is_verbatim=True) for source in sources)
    blocks = read_entity_blocks(verbatim_sources, selected_fields)
    with add_error_filename("temporary file", unless_named=True):  # of a LineMasker
        parallel.process_blocks(blocks, create_worker, write, jobs)
