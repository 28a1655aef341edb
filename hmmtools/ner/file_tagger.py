"""Finds the entities in files as hmm-ner does: block by block, in threads."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple

from hmmtools.errors import LineError, format_parameter
from hmmtools.formats import fields
from hmmtools.io import parallel
from hmmtools.io.files import add_error_filename
from hmmtools.io.text_reader import Block, Source, read_blocks
from hmmtools.ner._writer import EntityWriter
from hmmtools.ner.writer_factory import WriterFormat, create_plain_state, create_writer
from hmmtools.segmentation.model import SegmentationModel
lazy from hmmtools.formats._jsonl import JsonLinesRewriter

Format = Literal["json", "bio", "mask"]


class EntityOutputOptions(NamedTuple):
    format: Format
    fields: fields.Fields
    types: list[str]
    confidence: bool

    def validate(self) -> None:
        if self.format == "json" and fields.has_json_keys(self.fields) and len(self.fields) > 1:
            raise ValueError(
                f"{format_parameter('field')} must name one key, since a record has one list of "
                f"entities, got {len(self.fields)}"
            )
        if self.format == "mask" and self.confidence:
            raise ValueError(
                f"{format_parameter('format', 'mask')} writes no probabilities; "
                f"remove {format_parameter('confidence', True)}"
            )


def read_entity_blocks(sources: Iterable[Source], selected: fields.Fields) -> Iterator[Block]:
    max_line_size = fields.MAX_RECORD_SIZE if selected else None
    read_lines = partial(read_blocks, max_line_size=max_line_size, cr_ends_line=False)
    return fields.read_field_blocks(sources, selected, read_lines)


def _tag_values(writer: EntityWriter, values: Iterable[bytes]) -> list[bytes]:
    """Return the line of output for each value, which has no LF."""
    output = bytearray()
    writer.process_text(b"\n".join([*values, b""]), output.extend)
    return bytes(output).split(b"\n")[:-1]


def _create_line_worker(writer: EntityWriter) -> parallel.Worker:
    def process_block(block: Block, write: parallel.Write) -> None:
        writer.process_text(block.data.replace(b"\r\n", b"\n"), write)

    return process_block


def _create_column_worker(writer: EntityWriter, columns: list[int]) -> parallel.Worker:
    """Each of the columns, counted from 1, is replaced by its record."""

    def process_block(block: Block, write: parallel.Write) -> None:
        rows = [line.split(b"\t") for line in block.data.replace(b"\r\n", b"\n").split(b"\n")[:-1]]
        cells = [(row, column - 1) for row in rows for column in columns if column <= len(row)]
        records = _tag_values(writer, (row[index] for row, index in cells))
        for (row, index), record in zip(cells, records, strict=True):
            row[index] = record
        write(memoryview(b"".join(b"\t".join(row) + b"\n" for row in rows)))

    return process_block


def _create_record_worker(writer: EntityWriter, key: str) -> parallel.Worker:
    """Each JSON record gets the entities of its member `key` as its member entities."""
    rewriter = JsonLinesRewriter([key], located_member="entities")

    def process_block(block: Block, write: parallel.Write) -> None:
        with block.add_error_location():
            rewriter.extract_strings(block.data)
            for previous_index, index in pairwise(rewriter.line_indices):
                if index == previous_index:
                    raise LineError(
                        index,
                        f"{format_parameter('field', key)} selects several strings, and a record "
                        "has one list of entities; give each string a record of its own",
                    )
        values, records = fields.join_strings_by_line(rewriter), block.data.split(b"\n")
        for index, entities in zip(values, _tag_values(writer, values.values()), strict=True):
            record, member = records[index], entities
            if index in rewriter.member_spans:
                start, end = rewriter.member_spans[index]
            else:
                start = end = record.rindex(b"}")
                member = b', "entities": ' + entities
            records[index] = record[:start] + member + record[end:]
        write(memoryview(b"\n".join(records)))

    return process_block


def tag_files(
    model: SegmentationModel,
    sources: Iterable[Source],
    write: parallel.Write,
    options: EntityOutputOptions,
    jobs: int | None,
) -> None:
    if options.format == "bio" and options.fields:  # columns of characters hold nothing else
        sources = map(partial(fields.select_fields, fields=options.fields), sources)
        options = options._replace(fields=[])
    keys, columns = fields.split_fields(options.fields)
    output_format: WriterFormat = "bio" if options.format == "bio" else "array" if keys else "json"

    def create_worker() -> parallel.Worker:
        state = create_plain_state(model)
        writer = create_writer(state, output_format, options.types, options.confidence)
        if keys:
            return _create_record_worker(writer, keys[0])
        return _create_column_worker(writer, columns) if columns else _create_line_worker(writer)

    blocks = read_entity_blocks(sources, options.fields)
    with add_error_filename("temporary file", unless_named=True):  # of the writer
        parallel.process_blocks(blocks, create_worker, write, jobs)
