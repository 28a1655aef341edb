"""Viterbi for the CRF that crf_types.pxd describes, in 16-bit lanes, four types at a time.

Path scores are relative to the best path on which the position is OUTSIDE, so they stay small.
They are stored for each position, and the backward pass compares them, with no back-pointers.
"""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.native.simd128 import lanes, load_lanes, min_lanes, store_lanes
from cython.cimports.hmmtools.native.types import (
    doubles, i16, i16p, isize, prefetch, retain_buffer, u16, u32p, u8p,
)  # fmt: skip
from cython.cimports.hmmtools.tagging._crf import (
    allocate_array, compute_entity_probability, compute_marginals,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.crf_types import (
    AFTER_ENTITY, BEFORE_ENTITY, BEGIN, END, FEATURE_COUNT, GROUP_SIZE, MAY_CONTINUE, MAY_END,
    MAY_START, MIDDLE, SINGLE, TWO_POSITIONS, WEIGHT_BIAS, CrfDecoder, ViterbiBlock, broadcast_pair,
    get_row_size, get_second_lane, join_pairs, max_lanes, reverse_pairs, rotate_pairs, shift_pairs,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.entity_pass import Entity
from cython.cimports.libc.string import memset

from hmmtools.model.crf_tables import CrfTables

# Path scores are clamped to ±MAX_SCORE, so that no sum overflows. -MAX_SCORE is a forbidden label.
MAX_SCORE = declare(i16, 8000)
PREFETCH_DISTANCE = declare(isize, 4)  # positions
CEILINGS = declare(ViterbiBlock[8])  # type: ignore[misc]  # by constraint
NO_PATHS = declare(ViterbiBlock[17])  # type: ignore[misc]  # before the first position
ZEROS = declare(ViterbiBlock)


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_lane(blocks: pointer[ViterbiBlock], type_id: isize, position: isize) -> i16p:
    return (
        cast(i16p, blocks + type_id // 4) + 8 * (position % 2) + 2 * (type_id % 4) + position // 2
    )


@cfunc
def fill_constants() -> void:
    for position, required in enumerate([MAY_START, MAY_CONTINUE, MAY_END, MAY_START | MAY_END]):
        for type_id in range(4 * 17):
            get_lane(NO_PATHS, type_id, position)[0] = -MAX_SCORE
        for constraint in range(8):
            for type_id in range(4):
                ceiling = MAX_SCORE if constraint & required == required else -MAX_SCORE
                get_lane(CEILINGS + constraint, type_id, position)[0] = ceiling


fill_constants()


@cfunc
@inline
@nogil
@exceptval(check=False)
def sum_rows(weights: u8p, offsets: u32p, scores: pointer[ViterbiBlock]) -> void:
    """Add up 16 bytes of each row. The sum of the odd bytes is taken out of that of the pairs."""
    total: lanes = load_lanes(address(ZEROS))
    odd: lanes = total
    for k in range(FEATURE_COUNT):
        row: lanes = load_lanes(weights + offsets[k])
        total, odd = total + row, odd + (row >> 8)
    bias: u16 = WEIGHT_BIAS * FEATURE_COUNT
    store_lanes(scores[0].even, total - (odd << 8) - bias)
    store_lanes(scores[0].odd, odd - bias)


@cfunc
@inline
@nogil
@exceptval(check=False)
def find_max_second(pairs: lanes) -> i16:
    """Return the maximum of the second lanes of four pairs."""
    pairs = max_lanes(pairs, reverse_pairs(pairs))
    return get_second_lane(max_lanes(pairs, rotate_pairs(pairs)))


@cfunc
@inline
@nogil
@exceptval(check=False)
def advance_viterbi(
    decoder: pointer[CrfDecoder], index: isize, scores: pointer[ViterbiBlock], constraint: isize
) -> void:
    """Extend the paths by one position, and store its two gains.

    The first is the score of the best path that is complete at this position. The second is that
    of the best that ends an entity here, with its weight BEFORE_ENTITY.
    """
    block_count = decoder[0].type_count // 4 + 1
    paths = decoder[0].paths + index * block_count
    previous = paths - block_count if index else NO_PATHS
    zero, floor = load_lanes(address(ZEROS)), load_lanes(NO_PATHS)
    gains = decoder[0].gains + 2 * index + 2
    gain: lanes = zero + cast(u16, gains[-2])
    adjacent: lanes = zero + cast(u16, gains[-1])
    shared_even: lanes = broadcast_pair(load_lanes(scores[0].even)) - gain
    shared_odd: lanes = broadcast_pair(load_lanes(scores[0].odd)) - gain
    best, best_adjacent = zero, floor
    for block in range(block_count):
        weights = address(decoder[0].transitions[block])
        even, odd = load_lanes(previous[block].even), load_lanes(previous[block].odd)
        entry = max_lanes(zero, adjacent + load_lanes(weights[0].after_entity))
        to_end = shift_pairs(max_lanes(even + load_lanes(weights[0].two_positions), odd))
        odd = join_pairs(max_lanes(even, odd), entry) + load_lanes(scores[block].odd) + shared_odd
        even = join_pairs(entry, to_end) + load_lanes(scores[block].even) + shared_even
        even = min_lanes(max_lanes(even, floor), load_lanes(CEILINGS[constraint].even))
        odd = min_lanes(max_lanes(odd, floor), load_lanes(CEILINGS[constraint].odd))
        store_lanes(paths[block].even, even)
        store_lanes(paths[block].odd, odd)
        closed = min_lanes(max_lanes(even, odd), load_lanes(weights[0].ceiling))
        best = max_lanes(best, closed)
        best_adjacent = max_lanes(best_adjacent, closed + load_lanes(weights[0].before_entity))
    gains[0], gains[1] = find_max_second(best), find_max_second(best_adjacent)


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_path_score(
    decoder: pointer[CrfDecoder], index: isize, type_id: isize, position: isize
) -> isize:
    paths = decoder[0].paths + index * (decoder[0].type_count // 4 + 1)
    return get_lane(paths, type_id, position)[0]


@cfunc
@inline
@nogil
@exceptval(check=False)
def trace_entity(decoder: pointer[CrfDecoder], last: isize, is_adjacent: bint) -> Entity:
    """Return the best path's entity that ends at `last`; `is_adjacent` if another follows it."""
    transitions = address(decoder[0].transitions[0])
    best: isize = -3 * MAX_SCORE
    type_id: isize = 1
    is_single: bint = True
    for other in range(1, decoder[0].type_count + 1):
        end_score = get_path_score(decoder, last, other, END)
        single_score = get_path_score(decoder, last, other, SINGLE)
        weight: isize = is_adjacent * transitions[other // 4].before_entity[other % 4 * 2]
        if (score := max(end_score, single_score) + weight) > best:
            type_id, best, is_single = other, score, single_score >= end_score
    start = last if is_single else max(last - 1, 0)
    weight = transitions[type_id // 4].two_positions[type_id % 4 * 2]
    while start and not is_single:
        begin_score = get_path_score(decoder, start, type_id, BEGIN) + weight
        if begin_score >= get_path_score(decoder, start, type_id, MIDDLE):
            break
        start, weight = start - 1, 0
    return Entity(start, last + 1, type_id, 1)


@cfunc
@inline
@nogil
@exceptval(check=False)
def trace_entities(decoder: pointer[CrfDecoder], length: isize, entities: pointer[Entity]) -> isize:
    gains, index = decoder[0].gains + 2, length - 1
    count: isize = 0
    is_adjacent: bint = False
    while index >= 0:
        if is_adjacent or gains[2 * index] > 0:
            entity = entities[count] = trace_entity(decoder, index, is_adjacent)
            count, index = count + 1, entity.start - 1
            block = address(decoder[0].transitions[entity.type_id // 4])
            is_adjacent = gains[2 * index + 1] + block[0].after_entity[entity.type_id % 4 * 2] > 0
        index -= not is_adjacent  # past a position that is OUTSIDE
    for k in range(count // 2):
        entities[k], entities[count - 1 - k] = entities[count - 1 - k], entities[k]
    return count


@cfunc
@inline
@nogil
@exceptval(check=False)
def copy_scores(
    decoder: pointer[CrfDecoder], index: isize, scores: pointer[ViterbiBlock], constraint: isize
) -> void:
    """Give the lattice the scores of a position, in nats."""
    row_size = get_row_size(decoder[0].type_count)
    row = decoder[0].lattice.scores + index * row_size
    step = decoder[0].quantization_step
    for type_id in range(decoder[0].type_count + 1):
        group, even = row + GROUP_SIZE * type_id, get_lane(scores, type_id, BEGIN)
        odd = get_lane(scores, type_id, MIDDLE)
        group[BEGIN], group[MIDDLE] = even[0] * step, odd[0] * step
        group[END], group[SINGLE] = even[1] * step, odd[1] * step
    for position in range(GROUP_SIZE):
        row[position] += min(get_lane(CEILINGS + constraint, 0, position)[0], 0)


@cfunc
@nogil
@exceptval(check=False)
def decode_entities(
    decoder: pointer[CrfDecoder],
    offsets: u32p,
    constraints: u8p,
    length: isize,
    entities: pointer[Entity],
) -> isize:
    """List the entities of the best path from left to right, and return their number."""
    weights, lattice = decoder[0].weights, address(decoder[0].lattice)
    block_count = decoder[0].type_count // 4 + 1
    scores = declare(ViterbiBlock[17])  # type: ignore[misc]
    decoder[0].gains[0], decoder[0].gains[1] = 0, -MAX_SCORE
    for index in range(-PREFETCH_DISTANCE, length):
        upcoming = offsets + FEATURE_COUNT * min(index + PREFETCH_DISTANCE, length - 1)
        for k in range(FEATURE_COUNT):
            prefetch(weights + upcoming[k])
            prefetch(weights + 16 * block_count - 1 + upcoming[k])
        if index >= 0:
            for block in range(block_count):
                sum_rows(weights + 16 * block, offsets + FEATURE_COUNT * index, scores + block)
            advance_viterbi(decoder, index, scores, constraints[index])
            if lattice[0].scores:
                copy_scores(decoder, index, scores, constraints[index])
    count = trace_entities(decoder, length, entities)
    if count and lattice[0].scores:
        transition_counts = declare(doubles[272])
        memset(transition_counts, 0, cython.sizeof(transition_counts))
        compute_marginals(lattice, length, transition_counts)
        for k in range(count):
            entities[k].probability = compute_entity_probability(lattice, entities[k])
    return count


@cfunc
def init_decoder(
    decoder: pointer[CrfDecoder], tables: CrfTables, max_length: isize, owned_buffers: list[object]
) -> void:
    """Point `decoder` at `tables`. A lattice that has been initialized gets its transitions."""
    type_count: isize = len(tables.types)
    decoder[0].type_count, decoder[0].quantization_step = type_count, tables.quantization_step
    decoder[0].weights = cast(u8p, retain_buffer(owned_buffers, tables.weights))
    size = cython.sizeof(ViterbiBlock) * (type_count // 4 + 1) * max_length
    decoder[0].paths = cast(pointer[ViterbiBlock], allocate_array(owned_buffers, size))
    decoder[0].gains = cast(i16p, allocate_array(owned_buffers, 4 * (max_length + 1)))
    for lane in range(8 * (type_count // 4 + 1)):
        block, type_id = address(decoder[0].transitions[lane // 8]), lane // 2
        block[0].ceiling[lane % 8] = MAX_SCORE if 0 < type_id <= type_count else -MAX_SCORE
        if 0 < type_id <= type_count:
            weights = tables.transitions[GROUP_SIZE * type_id :]
            block[0].after_entity[lane % 8] = weights[AFTER_ENTITY]
            block[0].before_entity[lane % 8] = weights[BEFORE_ENTITY]
            block[0].two_positions[lane % 8] = weights[TWO_POSITIONS]
    for k, weight in enumerate(tables.transitions if decoder[0].lattice.scores else ()):
        decoder[0].lattice.transitions[k] = weight * tables.quantization_step
