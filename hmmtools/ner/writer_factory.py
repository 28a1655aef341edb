"""Creates the EntityWriter of one thread."""

import json
import struct
from typing import IO, Literal
lazy import tempfile

from hmmtools.ner._writer import EntityWriter
from hmmtools.ner.entity_types import TypeSelection
from hmmtools.segmentation._workspace import Workspace
from hmmtools.segmentation.model import SegmentationModel
from hmmtools.segmentation.options import SegmenterOptions
from hmmtools.segmentation.state import SegmenterState
lazy from hmmtools.ner.recall import with_recall_bias
lazy from hmmtools.tagging._entity_passes import SequenceRecorder

# An array is the JSON list of a line's entities. Spans are the structs of types.pxd, and
# masks are spans that are decoded for recall and may overlap.
WriterFormat = Literal["json", "array", "bio", "spans", "masks"]


def create_spool() -> IO[bytes]:
    """Return a temporary file. The module tempfile is imported only if a line needs one."""
    return tempfile.TemporaryFile()


def create_plain_state(model: SegmentationModel) -> SegmenterState:
    """Return the state of a segmenter that has no word lists and no options."""
    return SegmenterState(model, SegmenterOptions((), (), (), (), punctuation=True))


def _encode_type(name: str, output_format: WriterFormat, types: list[str]) -> bytes:
    match output_format:
        case "bio":
            return name.encode()
        case "json" | "array":
            return json.dumps(name, ensure_ascii=False).encode()
    return struct.pack("n", types.index(name))


def create_writer(
    state: SegmenterState,
    output_format: WriterFormat,
    types: list[str],
    confidence: bool = False,
    recorder: SequenceRecorder | None = None,
) -> EntityWriter:
    """`state` must drop no words. `recorder`, if given, is the writer's entity pass."""
    config, is_masking = state.get_tagger_config(False), output_format == "masks"
    if is_masking:
        config = with_recall_bias(config, state.model, types)
    else:
        config = config.with_output_entities(state.model, confidence)
    if recorder:
        config = config._replace(create_entity_pass=lambda: recorder)
    workspace = Workspace(state.get_config())
    workspace.set_tagger(config)
    selection = TypeSelection.from_types(state.model, config.tag_names, types, is_masking)
    names = [_encode_type(x, output_format, types) if x else b"" for x in selection.types_by_tag]
    return EntityWriter(workspace, selection, names, output_format, confidence, create_spool)
