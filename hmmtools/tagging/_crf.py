"""Forward-backward and stochastic gradient descent for the CRF that crf_types.pxd describes.

Nothing here depends on what the positions or the features are. Local arrays have 272 items, which
is more than a row of 64 types.
"""

import cython
from cython import address, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.native.types import (
    doubles, f32p, f64p, get_buffer_pointer, i32, isize, prefetch, retain_buffer, u16p, u32p, u64,
    u8p,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.crf_types import (
    AFTER_ENTITY, BEFORE_ENTITY, BEGIN, END, GROUP_SIZE, MIDDLE, OUTSIDE, SINGLE,
    TWO_POSITIONS, WEIGHT_BIAS, CrfLattice, float_group, get_row_size, load_group, store_group,
    sum_group,
)  # fmt: skip
from cython.cimports.hmmtools.tagging.entity_pass import Entity
from cython.cimports.libc.math import exp, sqrtf
from cython.cimports.libc.string import memset

from hmmtools.model.crf_tables import MAX_TRANSITION_WEIGHT
from hmmtools.native.memory import allocate_zeros

MAX_NATS = declare(cython.float, 60)  # nats
MULTIPLIER = declare(u64, 6364136223846793005)  # of Knuth's linear congruential generator

# Chosen on the development sets that hmmtools-figures(7) names.
DROPOUT = declare(u64, 90)  # the probability that a feature is left out, in 256ths
LEARNING_RATE = declare(cython.float, 0.21)
INITIAL_SQUARES = declare(cython.float, 16)  # AdaGrad's sum of squares, before any gradient
MIN_SQUARED_NORM = declare(cython.float, 1e-3)  # a position with a smaller gradient is skipped
# The margins, in nats, by which the correct label of a position is to beat the others.
WRONG_LABEL_MARGIN = declare(cython.float, 3.2)
MISSED_ENTITY_MARGIN = declare(cython.float, 2.6)
FALSE_ENTITY_MARGIN = declare(cython.float, 1.3)
TEMPERATURE = 2.45  # the margins make scores overconfident; dividing by this calibrates them


@cfunc
@inline
@nogil
@exceptval(check=False)
def exponentiate_scores(scores: f32p, length: isize, row_size: isize) -> void:
    """Add the shared group to each type's, and take exp(x / 256) ** 256, which vectorizes."""
    for index in range(length):
        row = scores + index * row_size
        for group in range(4, row_size, 4):
            store_group(row + group, load_group(row + group) + load_group(row))
    limit = MAX_NATS
    one: cython.float = 1
    for k in range(length * row_size):
        scores[k] = min(scores[k], limit)
    for k in range(length * row_size):
        scores[k] = max(scores[k], -limit)
    for k in range(length * row_size):
        x: cython.float = scores[k] * (one / 256)
        x = one + x * (one + x * (one / 2) * (one + x * (one / 3)))
        for _ in range(8):
            x *= x
        scores[k] = x


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_forward(lattice: pointer[CrfLattice], length: isize, transitions: f64p) -> void:
    """Fill `forward` with the total weight of the paths over the positions before each.

    Each type has two values, for the paths that end with its BEGIN and its MIDDLE. The first two
    are for those that end with OUTSIDE, and for those that end with an entity, times its weight
    BEFORE_ENTITY.
    """
    row_size = get_row_size(lattice[0].type_count)
    memset(lattice[0].forward, 0, 4 * row_size)
    lattice[0].forward[0] = complete = total = 1.0
    for index in range(length):
        potentials = lattice[0].scores + index * row_size
        before = lattice[0].forward + index * (row_size // 2)
        after = before + row_size // 2
        scale = lattice[0].scales[index] = 1 / total
        after[0] = total = complete = complete * scale
        adjacent = 0.0
        for type_id in range(1, lattice[0].type_count + 1):
            weights, own = transitions + GROUP_SIZE * type_id, potentials + GROUP_SIZE * type_id
            begin, middle = before[2 * type_id + BEGIN], before[2 * type_id + MIDDLE]
            entry = before[0] + before[1] * weights[AFTER_ENTITY]
            to_end = begin * weights[TWO_POSITIONS] + middle
            closed = scale * (entry * own[SINGLE] + to_end * own[END])
            begin, middle = scale * entry * own[BEGIN], scale * (begin + middle) * own[MIDDLE]
            after[2 * type_id + BEGIN], after[2 * type_id + MIDDLE] = begin, middle
            complete, total = complete + closed, total + (closed + begin + middle)
            adjacent += closed * weights[BEFORE_ENTITY]
        after[1] = adjacent
    lattice[0].forward[length * (row_size // 2)] = complete


@cfunc
@nogil
@exceptval(check=False)
def compute_marginals(lattice: pointer[CrfLattice], length: isize, transition_counts: f64p) -> void:
    """Turn the scores into probabilities, and add the expected count of each transition."""
    type_count, row_size = lattice[0].type_count, get_row_size(lattice[0].type_count)
    transitions, backward = declare(doubles[272]), declare(doubles[272])
    for k in range(row_size):
        transitions[k], backward[k] = exp(lattice[0].transitions[k]), 0
    exponentiate_scores(lattice[0].scores, length, row_size)
    compute_forward(lattice, length, transitions)
    # The weights of the paths from the next position on: all that may follow OUTSIDE, those that
    # start with OUTSIDE, and those that start with an entity, times its weight AFTER_ENTITY.
    after_outside = outside = 1 / lattice[0].forward[length * (row_size // 2)]
    adjacent = 0.0
    for index in range(length - 1, -1, -1):
        potentials = lattice[0].scores + index * row_size
        before = lattice[0].forward + index * (row_size // 2)
        scale = lattice[0].scales[index]
        next_outside, next_adjacent = outside, adjacent
        outside = after_outside = after_outside * scale
        adjacent = 0.0
        for type_id in range(1, type_count + 1):
            group = GROUP_SIZE * type_id
            weights, own, rest = transitions + group, potentials + group, backward + group
            to_entity = scale * weights[BEFORE_ENTITY] * next_adjacent
            closed = scale * next_outside + to_entity
            # The weight of the rest of the sequence, from each label at this position on.
            from_begin = scale * own[BEGIN] * rest[BEGIN]
            from_middle = scale * own[MIDDLE] * rest[MIDDLE]
            from_end, from_single = own[END] * closed, own[SINGLE] * closed
            rest[BEGIN] = from_middle + weights[TWO_POSITIONS] * from_end
            rest[MIDDLE] = from_middle + from_end
            after_outside += from_begin + from_single
            adjacent += (from_begin + from_single) * weights[AFTER_ENTITY]

            begin, middle = before[2 * type_id + BEGIN], before[2 * type_id + MIDDLE]
            from_entity, pair = before[1] * weights[AFTER_ENTITY], begin * weights[TWO_POSITIONS]
            entry, counts = before[0] + from_entity, transition_counts + group
            counts[AFTER_ENTITY] += from_entity * (from_begin + from_single)
            counts[BEFORE_ENTITY] += (entry * own[SINGLE] + (pair + middle) * own[END]) * to_entity
            counts[TWO_POSITIONS] += pair * from_end
            own[BEGIN], own[MIDDLE] = entry * from_begin, (begin + middle) * from_middle
            own[END], own[SINGLE] = (pair + middle) * from_end, entry * from_single


@cfunc
@nogil
@exceptval(check=False)
def compute_entity_probability(lattice: pointer[CrfLattice], entity: Entity) -> cython.float:
    """Multiply the marginal of the last label by the probability of each label given the next."""
    row_size, group = get_row_size(lattice[0].type_count), GROUP_SIZE * entity.type_id
    last = lattice[0].scores + (entity.end - 1) * row_size + group
    probability: float = last[SINGLE if entity.end == entity.start + 1 else END]
    for index in range(entity.start + 1, entity.end):
        before = lattice[0].forward + index * (row_size // 2) + 2 * entity.type_id
        begin, middle = before[BEGIN], before[MIDDLE]
        if index == entity.end - 1:
            begin *= exp(lattice[0].transitions[group + TWO_POSITIONS])
        probability *= (begin if index == entity.start + 1 else middle) / (begin + middle + 1e-300)
    return probability


@cfunc
def allocate_array(owned_buffers: list[object], size: isize) -> u8p:
    """Return `size` zeroed bytes that live as long as the list. Only touched pages take memory."""
    return cast(u8p, retain_buffer(owned_buffers, allocate_zeros(size, dense=False)))


@cfunc
def init_lattice(
    lattice: pointer[CrfLattice], type_count: isize, max_length: isize, owned_buffers: list[object]
) -> void:
    row_size = get_row_size(type_count)
    size = 4 * row_size * (max_length + 1)
    lattice[0].type_count = type_count
    lattice[0].transitions = cast(f32p, allocate_array(owned_buffers, 4 * row_size))
    lattice[0].scores = cast(f32p, allocate_array(owned_buffers, size))
    lattice[0].scales = cast(f64p, allocate_array(owned_buffers, 8 * max_length))
    lattice[0].forward = cast(f64p, allocate_array(owned_buffers, size))


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_gradient(row: f32p, label: isize, row_size: isize) -> cython.float:
    """Turn a position's marginals into the change of its rows; return its squared norm.

    Each weight also gets the gradient of its whole group. That trains a weight for the type, shared
    by its BMES positions, which then costs nothing to store or to add.
    """
    row[label] -= 1
    memset(row, 0, 4 * GROUP_SIZE)
    shared: float_group = load_group(row)
    squares: float_group = shared
    for group in range(4, row_size, 4):
        gradient: float_group = load_group(row + group)
        shared, squares = shared + gradient, squares + gradient * gradient
        store_group(row + group, gradient + sum_group(gradient))
    store_group(row, shared + sum_group(shared))
    return sum_group(squares)


@cython.final
@cclass
class Trainer:
    """Minimizes the softmax-margin loss by AdaGrad, with feature dropout. It is deterministic."""

    owned_buffers: list[object]
    lattice: CrfLattice
    table_size: isize
    weights: f32p
    squared_gradients: f32p  # one sum for all rows that start in the same group of the table
    transition_squares: f64p
    feature_count: isize
    max_length: isize
    active_offsets: u32p  # the features that dropout has left in the sequence
    active_ends: u32p  # by position + 1: where its features end in active_offsets
    random_state: u64

    def __init__(
        self, type_count: isize, feature_count: isize, table_size: isize, max_length: isize
    ) -> None:
        """A position has `feature_count` features, whose rows lie within `table_size` weights."""
        row_size, self.owned_buffers = get_row_size(type_count), []
        self.feature_count, self.table_size, self.max_length = feature_count, table_size, max_length
        self.weights = cast(f32p, retain_buffer(self.owned_buffers, allocate_zeros(4 * table_size)))
        self.squared_gradients = cast(
            f32p, retain_buffer(self.owned_buffers, allocate_zeros(table_size))
        )
        self.transition_squares = cast(f64p, allocate_array(self.owned_buffers, 8 * row_size))
        size = 4 * feature_count * max_length
        self.active_offsets = cast(u32p, allocate_array(self.owned_buffers, size))
        self.active_ends = cast(u32p, allocate_array(self.owned_buffers, 4 * (max_length + 1)))
        init_lattice(address(self.lattice), type_count, max_length, self.owned_buffers)

    @cfunc
    @nogil
    @exceptval(check=False)
    def drop_features(self, offsets: u32p, length: isize) -> void:
        state, active, feature_count = self.random_state, self.active_offsets, self.feature_count
        count: isize = 0
        for index in range(length):
            for k in range(feature_count):
                state = state * MULTIPLIER + 1
                active[count] = offsets[index * feature_count + k]
                count += (state >> 56 >= DROPOUT) & (active[count] < self.table_size)
            self.active_ends[index + 1] = count
        self.random_state = state

    @cfunc
    @nogil
    @exceptval(check=False)
    def score_positions(self, labels: u16p, length: isize) -> void:
        """Sum the active rows, and lower the score of each correct label by its margin."""
        row_size, weights = get_row_size(self.lattice.type_count), self.weights
        active, ends = self.active_offsets, self.active_ends
        memset(self.lattice.scores, 0, 4 * row_size * length)
        for index in range(length):
            scores = self.lattice.scores + index * row_size
            for k in range(ends[index + 1], ends[min(index + 2, length)]):
                prefetch(self.squared_gradients + active[k] // GROUP_SIZE)
                for cache_line in range((row_size + 27) // 16):
                    prefetch(weights + active[k] + 16 * cache_line)
            for group in range(0, row_size, 4):
                total: float_group = load_group(scores + group)
                for k in range(ends[index], ends[index + 1]):
                    total = total + load_group(weights + group + active[k])
                store_group(scores + group, total)
            shift: cython.float = FALSE_ENTITY_MARGIN
            if labels[index] != OUTSIDE:
                scores[labels[index]] -= WRONG_LABEL_MARGIN
                shift = WRONG_LABEL_MARGIN - MISSED_ENTITY_MARGIN
            store_group(scores, load_group(scores) + shift)

    @cfunc
    @nogil
    @exceptval(check=False)
    def update_weights(self, labels: u16p, length: isize, learning_rate: cython.float) -> void:
        row_size = get_row_size(self.lattice.type_count)
        for index in range(length):
            gradient = self.lattice.scores + index * row_size
            squared_norm = compute_gradient(gradient, labels[index], row_size)
            if squared_norm < MIN_SQUARED_NORM:
                continue
            for k in range(self.active_ends[index], self.active_ends[index + 1]):
                row = self.weights + self.active_offsets[k]
                squares = self.squared_gradients + self.active_offsets[k] // GROUP_SIZE
                squares[0] += squared_norm
                step: cython.float = learning_rate / sqrtf(INITIAL_SQUARES + squares[0])
                for group in range(0, row_size, 4):
                    change: float_group = load_group(gradient + group) * step
                    store_group(row + group, load_group(row + group) - change)

    def train_sequence(self, offset_buffer: object, label_buffer: bytes, progress: float) -> None:
        """Make one update, with a learning rate that falls as `progress` goes from 0 to 1.

        Each position has a 16-bit label, and the 32-bit offset of each feature's row. An offset
        outside the table stands for a missing feature.
        """
        labels, length = cast(u16p, get_buffer_pointer(label_buffer)), len(label_buffer) // 2
        if length > self.max_length:
            raise ValueError(f"label_buffer has {length} labels; max_length is {self.max_length}")
        learning_rate: cython.float = LEARNING_RATE * (1 - progress)
        gradient = declare(doubles[272])  # of the transitions
        memset(gradient, 0, cython.sizeof(gradient))
        for index in range(1, length):
            previous, label = labels[index - 1], labels[index]
            if previous % GROUP_SIZE >= END and label != OUTSIDE:
                gradient[previous - previous % GROUP_SIZE + BEFORE_ENTITY] -= 1
                gradient[label - label % GROUP_SIZE + AFTER_ENTITY] -= 1
            elif previous % GROUP_SIZE == BEGIN and label % GROUP_SIZE == END:
                gradient[previous + TWO_POSITIONS] -= 1
        self.drop_features(cast(u32p, get_buffer_pointer(offset_buffer)), length)
        self.score_positions(labels, length)
        compute_marginals(address(self.lattice), length, gradient)
        self.update_weights(labels, length, learning_rate)
        for k in range(get_row_size(self.lattice.type_count)):
            self.transition_squares[k] += gradient[k] * gradient[k]
            step = learning_rate / sqrtf(1 + self.transition_squares[k])
            self.lattice.transitions[k] -= step * gradient[k]

    def quantize_weights(self) -> tuple[float, list[int], memoryview]:
        """Return the nats in one quantization step, and the transitions and weights in steps."""
        max_weight: cython.float = 1
        for k in range(self.table_size):
            max_weight = max(max_weight, self.weights[k], -self.weights[k])
        table = allocate_zeros(self.table_size)
        output = get_buffer_pointer(table)
        for k in range(self.table_size):
            output[k] = cast(i32, self.weights[k] * (127 / max_weight) + (WEIGHT_BIAS + 0.5))
        step: float = (1 - DROPOUT / 256.0) * max_weight / 127  # all features are active from now
        row_size = get_row_size(self.lattice.type_count)
        transitions = [round(self.lattice.transitions[k] / step) for k in range(row_size)]
        limit = MAX_TRANSITION_WEIGHT
        return step / TEMPERATURE, [min(max(x, -limit), limit) for x in transitions], table
