# build: avx2
"""The inner loops of Viterbi, for a chunk of up to CHUNK_LENGTH characters.

The n-grams are in row displacement tables (see model/table_layout.pxd). A lookup adds a symbol to a
displacement and compares the symbol in that slot, with no hashing, probing or branch. The bigram's
slot contains the displacement of its trigrams, so a character needs three dependent reads: the
bigram's displacement, the bigram and the trigram. A short loop over the whole chunk prefetches each
of them, so that many cache misses overlap. The last loop sums the transition costs, as
_transition_costs.py defines them, and advances Viterbi.

The 8 path costs are the 16-bit lanes of one SIMD vector. The transition costs of a character differ
by at most 853, and path costs differ by at most four transitions and three violated constraints. So
no cost exceeds 2**15 if the cost of state 0 is subtracted from all states every RESCALE_INTERVAL
characters.
"""

import cython
from cython import address, bint, cast, cfunc, declare, exceptval, inline, nogil, pointer, void
from cython.cimports.hmmtools.decoder.viterbi_types import (
    FORBIDDEN_COST, RESCALE_INTERVAL, ChunkLookups, CostVectors, Trellis,
)  # fmt: skip
from cython.cimports.hmmtools.model.table_layout import (
    REDUCTION_STEP, STATE_COUNT, TRANSITION_COUNT, Bigram, Trigram, TrigramModel, get_bucket,
    get_type_pattern,
)  # fmt: skip
from cython.cimports.hmmtools.native.simd128 import (
    add_lanes, broadcast_first_lane, compare_less, duplicate_high_lanes, duplicate_low_lanes, lanes,
    load_lanes, min_lanes, narrow_lanes, store_lanes, widen_bytes,
)  # fmt: skip
from cython.cimports.hmmtools.native.types import (
    i16p, i16s, isize, likely, prefetch, select_pointer, u16, u16p, u16s, u32p, u64, u64p,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import SENTENCE_BOUNDARY, UNKNOWN_CONTEXT
from cython.cimports.libc.string import memset

# In vector form, it needs only one multiplication.
REDUCTION_STEPS = declare(u16s[8], [REDUCTION_STEP] * 8)
EMPTY_BIGRAM = declare(Bigram)
# [constraint][state]: FORCED_BOUNDARY forbids the even states, whose newest bit is 0, and
# FORBIDDEN_BOUNDARY the odd ones.
CONSTRAINT_COSTS = declare(i16s[24], [0] * 8 + [FORBIDDEN_COST, 0] * 4 + [0, FORBIDDEN_COST] * 4)
# A backpointer is 8 times the previous state, so that it can be used as a shift count. These are
# for g = 0; g = 1 adds 32.
BACKPOINTERS = declare(u16s[8], [8 * (state >> 1) for state in range(8)])


@cfunc
@inline
@nogil
@exceptval(check=False)
def read_symbol_rows(
    model: TrigramModel, symbols: u16p, length: isize, lookups: pointer[ChunkLookups], types: u16p
) -> void:
    """Write the character costs and types. Store the address of each bigram's displacement.

    Each byte of a cost vector is below 128, so two vectors add without a carry.
    """
    sums, rows = cast(pointer[lanes], lookups[0].character_costs), model.symbol_rows
    unknown = cast(pointer[lanes], rows[cast(isize, UNKNOWN_CONTEXT)].costs)
    middle_symbol: isize = symbols[-1]
    left: lanes = load_lanes(rows[symbols[-2]].costs)
    next_left: lanes = load_lanes(rows[middle_symbol].costs)
    middle: lanes = load_lanes(rows[middle_symbol].costs + TRANSITION_COUNT)
    types[-2], types[-1] = rows[symbols[-2]].character_type, rows[middle_symbol].character_type
    for i in range(length):
        symbol: isize = symbols[i]
        displacement = model.displacements + get_bucket(rows[symbol].bucket_range, middle_symbol)
        prefetch(displacement)
        lookups[0].bigram_costs[i], types[i] = cast(u64, displacement), rows[symbol].character_type
        vectors = cast(pointer[lanes], rows[symbol].costs)
        outer: lanes = left + vectors[2]
        if not likely(middle_symbol != SENTENCE_BOUNDARY):  # context does not cross whitespace
            outer = unknown[0] + unknown[2]
        sums[2 * i], sums[2 * i + 1] = outer, middle
        left, next_left, middle, middle_symbol = next_left, vectors[0], vectors[1], symbol


@cfunc
@inline
@nogil
@exceptval(check=False)
def locate_bigrams(model: TrigramModel, symbols: u16p, length: isize, bigrams: u64p) -> void:
    """Replace the address of each displacement with that of the bigram's slot, and prefetch it."""
    for i in range(length):
        bigram = model.bigrams + (cast(u32p, bigrams[i])[0] + symbols[i - 1])
        prefetch(bigram)
        bigrams[i] = cast(u64, bigram)


@cfunc
@inline
@nogil
@exceptval(check=False)
def read_bigrams(
    model: TrigramModel, symbols: u16p, length: isize, bigrams: u64p, trigrams: u64p
) -> void:
    """Replace the address of each bigram with its costs, and store that of the trigram's slot."""
    for i in range(length):
        bigram = cast(pointer[Bigram], bigrams[i])
        is_known: bint = bigram[0].symbol == symbols[i - 1]
        bigram = cast(pointer[Bigram], select_pointer(is_known, bigram, address(EMPTY_BIGRAM)))
        trigram = model.trigrams + (bigram[0].displacement + symbols[i - 2])
        prefetch(trigram)
        prefetch(address(trigram[0].symbol))  # one slot in seven spans two cache lines
        bigrams[i], trigrams[i] = bigram[0].costs, cast(u64, trigram)


@cfunc
@inline
@nogil
@exceptval(check=False)
def compute_pattern_offsets(
    model: TrigramModel, symbols: u16p, types: u16p, length: isize, offsets: u16p
) -> void:
    """Write the byte offset of the cost vector of each character's type pattern."""
    pattern_symbols = declare(u16s[514])
    # Fixed trip counts predict better; the caller pads the arrays.
    padded_length = length + 15 & -16
    memset(types + length, 0, 2 * 16)
    for i in range(padded_length + 2):
        symbol, character_type = symbols[i - 2], types[i - 2]
        pattern_symbols[i] = symbol if symbol < model.pattern_symbol_count else character_type
    for i in range(padded_length):
        packed_types: u16 = types[i - 2] << 6 | types[i - 1] << 3 | types[i]
        offsets[i] = TRANSITION_COUNT * get_type_pattern(
            pattern_symbols[i], pattern_symbols[i + 1], pattern_symbols[i + 2], packed_types
        )


@cfunc
@nogil
@exceptval(check=False)
def look_up_chunk(
    tables: pointer[TrigramModel], symbols: u16p, length: isize, lookups: pointer[ChunkLookups]
) -> void:
    """Fill `lookups`, and prefetch the trigrams."""
    model, types, bigrams = tables[0], declare(u16s[530]), lookups[0].bigram_costs + 0
    lookups[0].symbols, lookups[0].type_pattern_costs = symbols, model.type_pattern_costs
    read_symbol_rows(model, symbols, length, lookups, types + 2)
    locate_bigrams(model, symbols, length, bigrams)
    compute_pattern_offsets(model, symbols, types + 2, length, lookups[0].pattern_offsets)
    read_bigrams(model, symbols, length, bigrams, lookups[0].trigrams)


@cfunc
@inline
@nogil
@exceptval(check=False)
def sum_transition_costs(lookups: pointer[ChunkLookups], step: lanes, i: isize) -> CostVectors:
    """Return the transition costs of character `i`; `step` has REDUCTION_STEP in each lane."""
    sums = cast(pointer[lanes], lookups[0].character_costs) + 2 * i
    pattern = load_lanes(lookups[0].type_pattern_costs + lookups[0].pattern_offsets[i])
    outer, inner = sums[0], sums[1] + pattern  # each lane has the cost for g = 0 in its low byte
    bigram = widen_bytes(lookups[0].bigram_costs[i])
    trigram = cast(pointer[Trigram], lookups[0].trigrams[i])
    match_mask: u64 = -cast(u64, trigram[0].symbol == lookups[0].symbols[i - 2])
    reductions = widen_bytes(trigram[0].cost_reductions & match_mask)
    costs = declare(CostVectors)
    costs.low = add_lanes((outer & 255) + (inner & 255) - (reductions & 15) * step, bigram)
    costs.high = add_lanes((outer >> 8) + (inner >> 8) - (reductions >> 4) * step, bigram)
    return costs


@cfunc
@inline
@nogil
@exceptval(check=False)
def run_viterbi(
    lookups: pointer[ChunkLookups], stored: pointer[CostVectors], length: isize, trellis: Trellis
) -> isize:
    """Advance `trellis` by `length` characters; return the total subtracted by renormalization.

    The transition costs are summed from `lookups`, and written to `stored` unless that is null. If
    `lookups` is null, they are read from `stored`.
    """
    path_costs, step = load_lanes(trellis.costs), load_lanes(REDUCTION_STEPS)
    backpointers = load_lanes(BACKPOINTERS)
    subtracted_cost: isize = 0
    for block_index in range((length + RESCALE_INTERVAL - 1) // RESCALE_INTERVAL):
        start: isize = RESCALE_INTERVAL * block_index
        store_lanes(trellis.costs, path_costs)
        subtracted_cost += trellis.costs[0]
        path_costs -= broadcast_first_lane(path_costs)
        for i in range(start, min(start + RESCALE_INTERVAL, length)):
            costs = sum_transition_costs(lookups, step, i) if lookups else stored[i]
            if lookups and stored:
                stored[i] = costs
            low = duplicate_low_lanes(path_costs) + costs.low
            high = duplicate_high_lanes(path_costs) + costs.high
            trellis.backpointers[i] = narrow_lanes(compare_less(high, low) & 32 | backpointers)
            penalty = CONSTRAINT_COSTS + STATE_COUNT * cast(isize, trellis.constraints[i])
            path_costs = min_lanes(low, high) + load_lanes(penalty)
    store_lanes(trellis.costs, path_costs)
    return subtracted_cost


@cfunc
@nogil
@exceptval(check=False)
def write_chunk_costs(
    model: pointer[TrigramModel], symbols: u16p, length: isize, transition_costs: i16p
) -> void:
    """Write the transition costs of `length` characters."""
    lookups, step = declare(ChunkLookups), load_lanes(REDUCTION_STEPS)
    look_up_chunk(model, symbols, length, address(lookups))
    stored = cast(pointer[CostVectors], transition_costs)
    for i in range(length):
        stored[i] = sum_transition_costs(address(lookups), step, i)


@cfunc
@nogil
@exceptval(check=False)
def decode_chunk_symbols(
    model: pointer[TrigramModel],
    symbols: u16p,
    length: isize,
    transition_costs: i16p,
    trellis: Trellis,
) -> isize:
    """Do `write_chunk_costs`, unless `transition_costs` is null, and `decode_chunk_costs`."""
    lookups, stored = declare(ChunkLookups), cast(pointer[CostVectors], transition_costs)
    look_up_chunk(model, symbols, length, address(lookups))
    return run_viterbi(address(lookups), stored, length, trellis)


@cfunc
@nogil
@exceptval(check=False)
def decode_chunk_costs(transition_costs: i16p, length: isize, trellis: Trellis) -> isize:
    """Advance `trellis` over precomputed costs; return the total subtracted by renormalization."""
    return run_viterbi(cython.NULL, cast(pointer[CostVectors], transition_costs), length, trellis)
