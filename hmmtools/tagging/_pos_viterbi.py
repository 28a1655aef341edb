# build: avx2
"""Viterbi over the candidate part-of-speech tags of each word.

The cost of tag t for word w, after tag t' for word w', is -log P(t | t', w') P(w | t, t'):

    transition[t'][t] + cost(w, t) - after(w', t')[t] - before(w, t)[t']

`before` and `after` are the context vectors of a candidate: cost reductions indexed by the
neighboring tag. They are stored sparsely, as two 32-bit masks with a bit for each tag that has a
reduction, followed by one byte for each set bit, in the same order.

Every path passes through the tag of a word that has one candidate, as most words do. Each run of
ambiguous words is therefore decoded on its own, between its two neighbors.
"""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.types import CONTROL, Token
from cython.cimports.hmmtools.model._oov_tags import predict_oov_tags
from cython.cimports.hmmtools.model.pos_layout import (
    MAX_NEIGHBOR_TAGS, MAX_TAG_CANDIDATES, NO_TAG, TAG_CAPACITY, PosModel, TagCandidate,
    compute_word_key, prefetch_record, prefetch_slot, probe_slots, verify_record,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    count_ones, i32, i32p, isize, likely, load32, select_pointer, u16p, u32, u32p, u64, u8p, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.pos_types import (
    PosColumn, PosDecoder, PreviousTag, PreviousTags,
)  # fmt: skip

EMPTY_VECTORS = declare(u8s[16])
# By tag: the shift that makes its bit the highest of a 32-bit mask, or clears a mask that has none.
MASK_SHIFTS = declare(
    u8s[256], [31 - tag if tag < MAX_NEIGHBOR_TAGS else 32 for tag in range(TAG_CAPACITY)]
)
BOUNDARY_CANDIDATE = declare(TagCandidate)  # has NO_TAG, as whitespace does


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_reduction(mask: u32, reductions: u8p, shift: u32) -> cython.int:
    """Return a tag's cost reduction in a sparse vector, or 0; `shift` is from MASK_SHIFTS."""
    bits: u32 = cast(u64, mask) << shift
    return reductions[cast(isize, count_ones(bits)) - 1] & cast(i32, bits) >> 31


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_context_vectors(candidate: pointer[TagCandidate]) -> u8p:
    offset = candidate[0].context_offset & 1023  # within MAX_RECORD_READ
    stored = cast(u8p, candidate) + offset
    return cast(u8p, select_pointer(offset != 0, stored, EMPTY_VECTORS))


@cfunc
@inline
@nogil
@exceptval(check=False)
def make_previous_tag(candidate: pointer[TagCandidate], cost: cython.int) -> PreviousTag:
    previous, vectors = declare(PreviousTag), get_context_vectors(candidate)
    previous.cost, previous.mask = cost, load32(vectors + 4)
    previous.row_offset = TAG_CAPACITY * candidate[0].tag
    previous.shift = MASK_SHIFTS[candidate[0].tag]
    previous.cost_reductions = vectors + 8 + count_ones(load32(vectors))
    return previous


@cfunc
@nogil
@exceptval(check=False)
def reset_pos_decoder(decoder: pointer[PosDecoder]) -> void:
    boundary = make_previous_tag(address(BOUNDARY_CANDIDATE), 0)
    decoder[0].previous_tag = decoder[0].before_without_user_tags = boundary


@cfunc
@inline
@nogil
@exceptval(check=False)
def force_tag(column: pointer[PosColumn], tag: u32, scratch: pointer[TagCandidate]) -> void:
    """Restrict `column` to its candidate with `tag`, or to a new one stored in `scratch`."""
    for i in range(column[0].count):
        if column[0].candidates[i].tag == tag:
            column[0].candidates, column[0].count = column[0].candidates + i, 1
            return
    scratch[0].tag, scratch[0].cost, scratch[0].context_offset = tag, 0, 0
    column[0].candidates, column[0].count = scratch, 1


@cfunc
@nogil
@exceptval(check=False)
def replace_candidates(
    tagger: pointer[PosModel],
    code_points: u32p,
    token: pointer[Token],
    has_record: bint,
    column: pointer[PosColumn],
    scratch: pointer[TagCandidate],
) -> void:
    """Set the candidates of a control character, a word with no record, or a word with a tag."""
    if token[0].flags & CONTROL:
        column[0].candidates, column[0].count = address(BOUNDARY_CANDIDATE), 1
        return
    if not has_record:
        column[0].candidates = scratch
        column[0].count = predict_oov_tags(
            tagger, code_points + token[0].start, token[0].stop - token[0].start, scratch
        )
    if NO_TAG < token[0].tag <= tagger[0].tag_count:
        force_tag(column, token[0].tag, scratch)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_tag_candidates(
    tagger: pointer[PosModel],
    decoder: PosDecoder,
    code_points: u32p,
    tokens: pointer[Token],
    count: isize,
) -> isize:
    """Fill the column of each token with its key and its candidates; return how many are ambiguous.

    There are three passes, so that the slots and then the records are prefetched.
    """
    columns, model = decoder.columns, tagger[0]
    for k in range(count):
        length = tokens[k].stop - tokens[k].start
        columns[k].key = compute_word_key(address(model), code_points + tokens[k].start, length)
        prefetch_slot(model.table, columns[k].key)
    for k in range(count):
        columns[k].record_offset = prefetch_record(model.table, columns[k].key, 0)
    ambiguous_count: isize = 0
    for k in range(count):
        column, token = columns + k, tokens + k
        record = verify_record(model.table, column[0].key, column[0].record_offset)
        has_record: bint = record != cython.NULL
        if likely(has_record):
            column[0].candidates = cast(pointer[TagCandidate], record + 1)
            column[0].count = (record[0] - 1 & MAX_TAG_CANDIDATES - 1) + 1
        if not likely(has_record and not token[0].flags & CONTROL | token[0].tag):
            scratch = decoder.oov_candidates + MAX_TAG_CANDIDATES * k
            replace_candidates(tagger, code_points, token, has_record, column, scratch)
        columns[ambiguous_count].ambiguous_index = k
        ambiguous_count += column[0].count > 1
    return ambiguous_count


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_best_previous(
    transition_costs: u8p,
    previous: pointer[PreviousTag],
    previous_count: isize,
    candidate: pointer[TagCandidate],
) -> cython.int:
    """Return the minimum cost up to `candidate`, above three bits for the index in `previous`."""
    vectors, tag = get_context_vectors(candidate), candidate[0].tag
    mask, reductions, shift = load32(vectors), vectors + 8, MASK_SHIFTS[tag]
    tag_costs = transition_costs + tag
    best: cython.int = 1 << 30
    for i in range(previous_count):
        cost = previous[i].cost + tag_costs[previous[i].row_offset]
        cost -= get_reduction(previous[i].mask, previous[i].cost_reductions, shift)
        cost -= get_reduction(mask, reductions, previous[i].shift)
        best = min(best, MAX_TAG_CANDIDATES * cost + cast(cython.int, i))
    return best


@cfunc
@inline
@nogil
@exceptval(check=False)
def run_viterbi_step(
    transition_costs: u8p,
    previous: pointer[PreviousTag],
    previous_count: isize,
    column: pointer[PosColumn],
    current: pointer[PreviousTag],
) -> void:
    """Compute the path costs `current` of a word's candidates, and store the backpointers."""
    backpointers: u64 = 0
    candidates = column[0].candidates
    for j in range(cast(isize, column[0].count)):
        best = find_best_previous(transition_costs, previous, previous_count, candidates + j)
        current[j] = make_previous_tag(candidates + j, (best >> 3) + candidates[j].cost)
        backpointers |= cast(u64, best & 7) << 8 * j
    column[0].backpointers = backpointers


@cfunc
@inline
@nogil
@exceptval(check=False)
def decode_ambiguous_run(
    transition_costs: u8p,
    before: pointer[PreviousTag],
    first: pointer[PosColumn],
    end: pointer[PosColumn],
) -> isize:
    """Move `candidates` to the best one in each column of the run at `first`; return its length."""
    states = declare(PreviousTags[16])
    previous, current = states + 0, states + MAX_TAG_CANDIDATES
    run_viterbi_step(transition_costs, before, 1, first, previous)
    column = first + 1
    while column < end and column[0].count > 1:
        run_viterbi_step(transition_costs, previous, column[-1].count, column, current)
        previous, current, column = current, previous, column + 1
    best_index: u64 = 0
    if likely(column < end):
        after = column[0].candidates
        best_index = find_best_previous(transition_costs, previous, column[-1].count, after) & 7
    else:
        for i in range(column[-1].count):
            if previous[i].cost < previous[best_index].cost:
                best_index = i
    length = column - first
    while column > first:
        column -= 1
        column[0].candidates += best_index
        best_index = column[0].backpointers >> 8 * best_index & 7
    return length


@cfunc
@nogil
@exceptval(check=False)
def decode_pos_tags(
    tagger: pointer[PosModel],
    decoder: pointer[PosDecoder],
    code_points: u32p,
    tokens: pointer[Token],
    count: isize,
    final_count: isize,
) -> void:
    """Tag up to 32,768 tokens, of which those after the first `final_count` are only lookahead.

    A token keeps any tag that it already has. If the tagger does not know that tag, it does not
    affect the neighboring tokens.
    """
    ambiguous_count = find_tag_candidates(tagger, decoder[0], code_points, tokens, count)
    columns = decoder[0].columns
    transition_costs, tag_count = tagger[0].transition_costs, tagger[0].tag_count
    decoded_count: isize = 0
    while decoded_count < ambiguous_count:
        first = columns + columns[decoded_count].ambiguous_index
        before = decoder[0].previous_tag
        if likely(first > columns):
            before = make_previous_tag(first[-1].candidates, 0)
        decoded_count += decode_ambiguous_run(
            transition_costs, address(before), first, columns + count
        )
    for k in range(count):
        tokens[k].tag = tokens[k].tag or min(columns[k].candidates[0].tag, tag_count)
    if 0 < final_count <= count:
        decoder[0].previous_tag = make_previous_tag(columns[final_count - 1].candidates, 0)


@cfunc
@nogil
@exceptval(check=False)
def find_token_candidate(
    tagger: pointer[PosModel],
    code_points: u32p,
    token: pointer[Token],
    scratch: pointer[TagCandidate],
) -> pointer[TagCandidate]:
    """Return the candidate of a tagged token; for null or an unknown tag, that of a boundary."""
    if not token or token[0].tag > tagger[0].tag_count:
        return address(BOUNDARY_CANDIDATE)
    column = declare(PosColumn)
    column.count = 0
    key = compute_word_key(tagger, code_points + token[0].start, token[0].stop - token[0].start)
    if record := verify_record(tagger[0].table, key, probe_slots(tagger[0].table, key, False)):
        column.candidates = cast(pointer[TagCandidate], record + 1)
        column.count = min(record[0], MAX_TAG_CANDIDATES)
    force_tag(address(column), token[0].tag, scratch)
    return column.candidates


@cfunc
@nogil
@exceptval(check=False)
def compute_tag_costs_between(
    tagger: pointer[PosModel],
    code_points: u32p,
    before: pointer[Token],
    after: pointer[Token],
    tags: u16p,
    count: isize,
    costs: i32p,
) -> void:
    """Write the cost of each of `tags` between two tagged tokens, ignoring the word between."""
    left_scratch, right_scratch = declare(TagCandidate), declare(TagCandidate)
    left = make_previous_tag(
        find_token_candidate(tagger, code_points, before, address(left_scratch)), 0
    )
    right = find_token_candidate(tagger, code_points, after, address(right_scratch))
    transition_costs, vectors = tagger[0].transition_costs, get_context_vectors(right)
    for i in range(count):
        costs[i] = transition_costs[left.row_offset + tags[i]]
        costs[i] += transition_costs[TAG_CAPACITY * tags[i] + right[0].tag]
        costs[i] -= get_reduction(left.mask, left.cost_reductions, MASK_SHIFTS[tags[i]])
        costs[i] -= get_reduction(load32(vectors), vectors + 8, MASK_SHIFTS[tags[i]])
