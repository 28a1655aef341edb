"""Segments rows: strings that may contain LFs, each of which yields one line of output."""

from hmmtools.segmentation._stream_writer import LF_IN_ROW, StreamWriter
from hmmtools.segmentation.options import SegmenterOptions


def encode_row_delimiter(delimiter: str) -> bytes:
    """Encode `delimiter` with its LFs escaped, so that an LF in the output always ends a row."""
    return delimiter.encode().replace(b"\n", LF_IN_ROW)


class RowSegmenter:
    """Segments batches of rows. Each thread needs its own."""

    def __init__(self, writer: StreamWriter, options: SegmenterOptions) -> None:
        self._writer, self._options = writer, options

    def segment_rows(self, text: bytearray, inner_lf_counts: bytearray) -> bytearray:
        """Return one line for each row of `text`, or raise UnicodeError for invalid UTF-8.

        Each row ends in an LF. `inner_lf_counts` has a u32 for each: the number of its other LFs.
        """
        options = self._options
        constraints = options.compute_keep_constraints(text.decode()) if options.keep else None
        lines = bytearray()
        self._writer.set_row_lf_counts(inner_lf_counts)
        if self._writer.segment_block(text, constraints, False, lines.extend) >= 0:
            raise UnicodeError
        return lines
