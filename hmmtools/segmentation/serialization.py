"""Serializes a model and its SegmenterOptions as plain data, for pickles and for spaCy.

The format is a msgpack map. Version 2 lacks the keys `names` and `fold`. Version 1, which
hmmtools 0.2 wrote, is a list without a version number.
"""

import io
import re

import msgpack

from hmmtools.errors import HmmError
from hmmtools.model.model_file import Model
from hmmtools.segmentation.model import SegmentationModel, load_built_in_model
from hmmtools.segmentation.options import SegmenterOptions

VERSION = 3


def serialize_segmenter(model: Model, options: SegmenterOptions) -> bytes:
    """Return the msgpack data, in which the built-in model is stored as nil."""
    model_data = None if model.is_built_in else model.data
    fields = {"version": VERSION, "model": model_data, **options._asdict()}
    fields["keep"] = [(pattern.pattern, pattern.flags) for pattern in options.keep]
    return bytes(msgpack.packb(fields))


def _deserialize_model(model_data: bytes | None) -> SegmentationModel:
    if not model_data:
        return load_built_in_model()
    return SegmentationModel(Model(io.BytesIO(model_data), "saved model"))


def migrate_version_1(
    model_data: bytes | None, options: SegmenterOptions
) -> tuple[SegmentationModel, SegmenterOptions]:
    """Merge the packed lists: version 1 may have one per entry, and one list indexes faster."""
    return _deserialize_model(model_data), options._replace(entries=(b"".join(options.entries),))


def deserialize_segmenter(data: bytes) -> tuple[SegmentationModel, SegmenterOptions]:
    """Read the data of any version up to VERSION."""
    fields = msgpack.unpackb(data, use_list=False)
    if isinstance(fields, tuple):
        fields = dict(zip(["model", *SegmenterOptions._fields], fields, strict=False), version=1)
    version = fields.pop("version")
    if version > VERSION:
        raise HmmError(
            f"this segmenter was saved in a newer format (version {version}); upgrade hmmtools"
        )
    model_data = fields.pop("model")
    fields["keep"] = tuple(re.compile(pattern, flags) for pattern, flags in fields["keep"])
    options = SegmenterOptions(**fields)
    if version == 1:
        return migrate_version_1(model_data, options)
    return _deserialize_model(model_data), options
