"""Selects entity types: those of the model, whose entities are names, and the pattern types."""

from typing import Literal, NamedTuple

from hmmtools.errors import format_parameter
from hmmtools.ner.pattern_tables import (
    PATTERN_TYPES,
    RULE_TYPES,
    PatternTables,
    load_pattern_tables,
)
from hmmtools.segmentation.model import SegmentationModel
from hmmtools.segmentation.tagger_config import Tags, get_entity_types, parse_tags

# Which of a name and a match with the same length is kept if they overlap.
OverlapPolicy = Literal["match", "name", "both"]


def select_types(model: SegmentationModel, types: Tags) -> list[str]:
    """Return the types that `types` lists. A user's entity model has no pattern type by default."""
    model_types = get_entity_types(model)
    known = [*model_types, *(name for name in PATTERN_TYPES if name not in model_types)]
    if types is None:
        return model_types if model.entity_model else known
    selected = parse_tags(types, known)
    if unknown := selected - {*known, "all"}:
        raise ValueError(
            f"{format_parameter('types')} names {min(unknown)!r}, which the model lacks; "
            f"choose from all,{','.join(known):.300}"
        )
    return known if selected - set(known) else [name for name in known if name in selected]


class TypeSelection(NamedTuple):
    """The selected types by tag. The tags of the rule types follow those of the tagger."""

    tag_names: list[str]  # those of the tagger
    types_by_tag: list[str]  # empty for a tag that is no selected type
    pattern_tables: PatternTables | None  # None if no pattern type is selected
    overlap_policy: OverlapPolicy

    @classmethod
    def from_types(
        cls, model: SegmentationModel, tag_names: list[str], types: list[str], keep_overlaps: bool
    ) -> TypeSelection:
        """A type of the model replaces the pattern type with the same name."""
        name_types = set(types) & set(get_entity_types(model))
        pattern_types = set(types) - name_types
        types_by_tag = [name if name in name_types else "" for name in tag_names]
        types_by_tag += [name if name in pattern_types else "" for name in RULE_TYPES]
        policy: OverlapPolicy = "name" if model.entity_model else "match"
        tables = load_pattern_tables() if pattern_types else None
        return cls(tag_names, types_by_tag, tables, "both" if keep_overlaps else policy)

    @property
    def selected_tags(self) -> bytes:
        return bytes(map(bool, self.types_by_tag))
