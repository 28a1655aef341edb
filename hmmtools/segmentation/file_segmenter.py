"""Segments files for hmm-cut: block by block, in threads, in one of the output formats."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, get_args
lazy import json

from hmmtools.errors import format_parameter
from hmmtools.formats import fields
from hmmtools.io import parallel
from hmmtools.io.text_reader import BLOCK_SIZE, Block, Source, read_raw_blocks
from hmmtools.segmentation._stream_writer import FORMATS, StreamWriter
from hmmtools.segmentation._workspace import DecoderConfigOwner, Workspace
from hmmtools.segmentation.options import SegmenterOptions
from hmmtools.segmentation.row_segmenter import RowSegmenter, encode_row_delimiter
from hmmtools.segmentation.tagger_config import TaggerConfig
lazy from hmmtools.formats._jsonl import JsonLinesRewriter

Format = Literal["words", "tags", "json"]
BadBytes = Literal["error", "keep"]

MAX_DELIMITER_SIZE = 64  # bytes
MAX_MATCHED_LINE_SIZE = 4 << 20  # bytes in a line that the `keep` patterns search


def check_delimiter(delimiter: str) -> None:
    if (size := len(delimiter.encode())) > MAX_DELIMITER_SIZE:
        raise ValueError(
            f"{format_parameter('delimiter')} must have at most {MAX_DELIMITER_SIZE} bytes, "
            f"got {size}"
        )


def check_bm25_options(**options: bool) -> None:
    """Raise ValueError if any of `options`, which cannot be combined with `bm25`, is true."""
    for name, is_set in options.items():
        if is_set:
            raise ValueError(
                f"{format_parameter('bm25', True)} gives only its own tokens; "
                f"remove {format_parameter(name, True)}"
            )


class OutputStyle(NamedTuple):
    """The options of `Segmenter.cut_file` that determine the form of the output."""

    format: Format
    delimiter: str
    fields: list[int | str]
    bad_bytes: BadBytes
    search: bool
    confidence: bool
    pos: bool
    bm25: bool = False

    def encode_tag_suffixes(self, tagger_config: TaggerConfig) -> list[bytes]:
        """Return the bytes to write after a word, for each tag id."""
        names = tagger_config.tag_names
        if self.format != "json":
            return [f"/{name}".encode() for name in names]
        return [f',"pos":{json.dumps(name, ensure_ascii=False)}'.encode() for name in names]

    def validate(self) -> None:
        """Raise ValueError for an invalid value or an invalid combination of values."""
        if self.format not in FORMATS:
            raise ValueError(
                f"{format_parameter('format')} must be words, tags or json, got {self.format!r}"
            )
        if self.bad_bytes not in get_args(BadBytes):
            raise ValueError(
                f"{format_parameter('bad_bytes')} must be error or keep, got {self.bad_bytes!r}"
            )
        check_delimiter(self.delimiter)
        if self.format == "json" and self.delimiter != " ":
            raise ValueError(
                f"{format_parameter('format', 'json')} has no delimiter between words; "
                f"remove {format_parameter('delimiter', self.delimiter)}"
            )
        if self.bm25:
            check_bm25_options(search=self.search, confidence=self.confidence, pos=self.pos)
            if self.format != "words":
                raise ValueError(
                    f"{format_parameter('bm25', True)} needs the format words, got {self.format!r}"
                )
        has_keys = fields.has_json_keys(fields.parse_fields(self.fields))
        if has_keys and self.bad_bytes == "keep":
            raise ValueError(
                "a JSON field cannot hold invalid bytes; "
                f"remove {format_parameter('bad_bytes', 'keep')}"
            )
        if has_keys and self.confidence and self.format != "json":
            raise ValueError(
                f"{format_parameter('confidence')} for a JSON field needs the format json, "
                f"got {self.format!r}"
            )


def create_writer(
    config: DecoderConfigOwner,
    tagger_config: TaggerConfig | None,
    tag_suffixes: list[bytes],
    output_format: Format,
    delimiter: bytes,
    search: bool,
    confidence: bool = False,
    columns: list[int] | None = None,
    bm25: bool = False,
) -> StreamWriter:
    """Create a writer with its own workspace, for use by one thread."""
    workspace = Workspace(config)
    writer = StreamWriter(workspace, output_format, delimiter, columns or [], search, confidence)
    if tagger_config:
        writer.set_tagger(tagger_config, tag_suffixes)
    if bm25:
        writer.enable_bm25()
    return writer


def _create_text_worker(
    writer: StreamWriter, options: SegmenterOptions, keep_bad_bytes: bool
) -> parallel.Worker:
    def process_block(block: Block, write: parallel.Write) -> None:
        constraints = None
        if options.keep:
            text = block.data.decode(errors="surrogateescape")
            constraints = options.compute_keep_constraints(text)
        with block.add_error_location():
            error_offset = writer.segment_block(block.data, constraints, keep_bad_bytes, write)
        if error_offset >= 0:
            raise block.make_encoding_error(error_offset)

    return process_block


def _create_jsonl_worker(
    segmenter: RowSegmenter, keys: list[str], output_format: Format
) -> parallel.Worker:
    rewriter = JsonLinesRewriter(keys)

    def process_block(block: Block, write: parallel.Write) -> None:
        with block.add_error_location():
            rewriter.extract_strings(block.data)
            lines = segmenter.segment_rows(rewriter.text, rewriter.inner_lf_counts)
        write(memoryview(rewriter.replace_strings(lines, output_format != "json")))

    return process_block


def segment_files(
    config: DecoderConfigOwner,
    tagger_config: TaggerConfig | None,
    options: SegmenterOptions,
    sources: Iterable[Source],
    write: parallel.Write,
    style: OutputStyle,
    jobs: int | None,
) -> None:
    """Segment `sources` in up to `jobs` threads, and pass the output to `write` in input order."""
    keep_bad_bytes = style.bad_bytes == "keep"
    selected_fields = fields.parse_fields(style.fields)
    keys, columns = fields.split_fields(selected_fields)
    tag_suffixes = style.encode_tag_suffixes(tagger_config) if tagger_config and style.pos else []

    def create_worker() -> parallel.Worker:
        delimiter = encode_row_delimiter(style.delimiter) if keys else style.delimiter.encode()
        writer_options = style.format, delimiter, style.search, style.confidence, columns
        writer = create_writer(config, tagger_config, tag_suffixes, *writer_options, style.bm25)
        if keys:
            return _create_jsonl_worker(RowSegmenter(writer, options), keys, style.format)
        return _create_text_worker(writer, options, keep_bad_bytes)

    def read_lines(source: Source) -> Iterator[Block]:
        max_line_size = MAX_MATCHED_LINE_SIZE if options.keep else None
        block_size = BLOCK_SIZE // 2 if style.format == "json" else 2 * BLOCK_SIZE
        return read_raw_blocks(source, max_line_size, False, keep_bad_bytes, block_size)

    blocks = fields.read_field_blocks(sources, selected_fields, read_lines)
    thread_count = 1 if options.keep else jobs  # `re` holds the GIL
    parallel.process_blocks(blocks, create_worker, write, thread_count)
