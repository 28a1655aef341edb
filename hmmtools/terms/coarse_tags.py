"""Maps part-of-speech tags to the coarse tags from which candidate terms are built."""

from collections.abc import Iterable

from hmmtools.segmentation.tagger_config import TaggerConfig
from hmmtools.terms._candidates import COARSE_TAGS

# The tags of jieba and People's Daily, of Universal Dependencies, and of the Chinese Treebank.
TAGS_BY_COARSE_TAG = {
    "noun": "n vn an j Ng NOUN NN",
    "name": "ns nt nz nw PROPN NR",
    "person": "nr nrt nrfg",
    "Latin": "eng nx X FW",
    "verb": "v VERB VV",
    "adjective": "a ADJ VA",
    "modifier": "b JJ",
    "idiom": "i l",
}
COARSE_TAG_IDS = {
    tag: COARSE_TAGS[name] for name, tags in TAGS_BY_COARSE_TAG.items() for tag in tags.split()
}
NOUN_TAGS = {"n", "NOUN", "NN"}  # a tag set with one of these is taken to be one of the above
FUNCTION_TAGS = set("df dg g h k mg mq rg rr rz tg ud ug uj ul uv uz z zg".split())  # jieba's


def build_coarse_tags(config: TaggerConfig, tagger_tags: Iterable[str], selected: bytes) -> bytes:
    """Return the coarse tag for each tag id, or 0 if words with the tag are not parts of terms.

    A tag that is only in the user's dictionaries, and not in `tagger_tags`, counts as a noun.
    `selected` is a flag for each tag id, or empty to select all. A selected tag without a coarse
    tag counts as an idiom, which is a term by itself but not a part of a longer one.
    """
    user_tags = set(config.tag_names[1:]) - set(tagger_tags) - FUNCTION_TAGS
    coarse_tags = [
        COARSE_TAG_IDS.get(name, COARSE_TAGS["noun"] if name in user_tags else 0)
        for name in config.tag_names
    ]
    if not selected:
        return bytes(coarse_tags)
    return bytes(
        (coarse_tag or COARSE_TAGS["idiom"]) if is_selected else 0
        for is_selected, coarse_tag in zip(selected, coarse_tags, strict=True)
    )
