"""Predicts the tags of an out-of-vocabulary word by naive Bayes over the features of its form."""

from cython import cfunc, declare, exceptval, nogil, pointer, void
from cython.cimports.hmmtools.model.pos_layout import (
    FORM_FEATURE_COUNT, MAX_TAG_CANDIDATES, PosModel, TagCandidate, extract_form, find_records,
    write_feature_keys,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import i32, i32p, i32s, isize, u32p, u32s, u64s, u8ps

MAX_EXTRA_COST = declare(i32, 56)  # relative to the best tag
EXCLUSION_COST = declare(i32, 2000)  # of tags never seen with a known shape


@cfunc
@nogil
@exceptval(check=False)
def compute_form_costs(tagger: pointer[PosModel], form: u32p, costs: i32p) -> void:
    """Write -log P(form | tag), up to a constant, to `costs` for each tag.

    If the shape (feature 0) has a record, the tags that are not in it are effectively excluded.
    """
    tag_count, keys, records = tagger[0].tag_count, declare(u64s[6]), declare(u8ps[6])
    write_feature_keys(form, keys)
    find_records(tagger[0].table, keys, FORM_FEATURE_COUNT, records)
    oov_costs = tagger[0].oov_costs
    for tag in range(tag_count + 1):
        costs[tag] = oov_costs[tag]
    for feature in range(FORM_FEATURE_COUNT):
        if record := records[feature]:
            for i in range(record[0]):
                tag = min(record[1 + 2 * i], tag_count)
                costs[tag] -= record[2 + 2 * i] + (0 if feature else EXCLUSION_COST)


@cfunc
@nogil
@exceptval(check=False)
def predict_oov_tags(
    tagger: pointer[PosModel], code_points: u32p, length: isize, candidates: pointer[TagCandidate]
) -> isize:
    """Write the most probable tags of a word to `candidates`, best first; return their count."""
    form, costs = declare(u32s[5]), declare(i32s[256])
    extract_form(tagger, code_points, max(length, 1), form)
    compute_form_costs(tagger, form, costs)
    min_cost: i32 = costs[1]
    for tag in range(2, tagger[0].tag_count + 1):
        min_cost = min(min_cost, costs[tag])
    likely_keys = declare(i32s[256])  # the extra cost, above the tag
    count: isize = 0
    for tag in range(1, tagger[0].tag_count + 1):
        likely_keys[count] = (costs[tag] - min_cost) << 8 | tag
        count += costs[tag] - min_cost <= MAX_EXTRA_COST
    for i in range(count):  # sorting by rank has no unpredictable comparisons
        rank: i32 = 0
        for j in range(count):
            rank += likely_keys[j] < likely_keys[i]
        if rank < MAX_TAG_CANDIDATES:
            candidates[rank] = TagCandidate(likely_keys[i] & 255, likely_keys[i] >> 8, 0)
    return min(count, MAX_TAG_CANDIDATES)
