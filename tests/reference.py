"""Reference implementations of the scoring functions, from the file format in hmm-model(5)."""

import itertools
import math
import struct
from functools import cache
from pathlib import Path

import msgpack

SENTENCE_BOUNDARY, UNKNOWN_CONTEXT, BIGRAM = 1, 8, 0xFFFF


def enumerate_segmentations(line):
    """Yield each segmentation as one bit per pair of adjacent characters, 1 at a boundary."""
    return itertools.product((0, 1), repeat=len(line) - 1)


def get_boundaries(words):
    return tuple(int(i == 0) for word in words for i in range(len(word)))[1:]


def make_ngram_reader(model):
    """Return a function from three symbol ids, or BIGRAM and two, to their 8-byte cost vector."""
    if model["version"] == 1:
        cost_vectors = {slot[1:4]: slot[4] for slot in struct.iter_unpack("<4H8s", model["slots"])}
        return lambda *key: cost_vectors.get(key, bytes(8))

    def read_ngram(a, b, c):
        first_bucket, mask = struct.unpack_from("<II", model["fans"], 8 * c)
        (start,) = struct.unpack_from("<I", model["starts"], 4 * (first_bucket + (b & mask)))
        costs, start, middle = struct.unpack_from("<8sIH", model["pairs"], 16 * (start + b))
        if middle != b or a == BIGRAM:
            return costs if middle == b else bytes(8)
        reductions, left = struct.unpack_from("<8sH", model["triples"], 10 * (start + a))
        return reductions if left == a else bytes(8)

    return read_ngram


def load_trigram_scorer(path):
    model = msgpack.unpackb(Path(path).read_bytes())
    count = len(model["symbols"]) // 2
    code_points = struct.unpack(f"<{count}I", model["characters"])
    symbols = dict(zip(code_points, struct.unpack(f"<{count}H", model["symbols"]), strict=True))
    read_ngram = make_ngram_reader(model)

    @cache
    def compute_transition_cost(a, b, c, oldest_bit, *state_bits):
        state = state_bits[0] << 2 | state_bits[1] << 1 | state_bits[2]
        transition_index = 2 * state + oldest_bit
        character_types = model["kinds"][a] << 6 | model["kinds"][b] << 3 | model["kinds"][c]
        type_pattern = character_types << 3 | (a == b) << 2 | (b == c) << 1 | (a == c)
        context = (UNKNOWN_CONTEXT, b, UNKNOWN_CONTEXT) if b == SENTENCE_BOUNDARY else (a, b, c)
        total = model["shape_rows"][16 * type_pattern + transition_index]
        for position, symbol in enumerate(context):
            total += model["character_rows"][48 * symbol + 16 * position + transition_index]
        total += read_ngram(BIGRAM, b, c)[state]
        return total - 6 * (read_ngram(a, b, c)[state] >> 4 * oldest_bit & 15)

    def compute_cost(line, inner_boundaries):
        symbol_ids = [
            SENTENCE_BOUNDARY,
            SENTENCE_BOUNDARY,
            *(symbols.get(ord(c), 0) for c in line),
            SENTENCE_BOUNDARY,
        ]
        boundaries = [1, 1, 1, *inner_boundaries, 1, 1]
        columns = [symbol_ids[i:] for i in range(3)] + [boundaries[i:] for i in range(4)]
        return sum(map(compute_transition_cost, *columns, strict=False))

    return compute_cost


def load_first_order_scorer(path):
    model = msgpack.unpackb(Path(path).read_bytes())
    hmm = model["hmm"]

    def compute_cost(line, boundaries):
        tags = ["MEBS"[2 * a + b] for a, b in itertools.pairwise([1, *boundaries, 1])]
        transitions = [hmm["transition"][a][b] for a, b in itertools.pairwise(tags)]
        pairs = zip(line, tags, strict=True)
        emissions = [hmm["emission"][tag].get(c, hmm["unseen"][tag]) for c, tag in pairs]
        return -math.fsum([hmm["start"][tags[0]], *transitions, *emissions])

    return compute_cost


def read_tag_candidates(model, word):
    """Yield each tag of a known word, with its cost and its left and right cost reductions.

    `word` must have at most three characters, none of which is changed by folding.
    """
    records = model["pos_records"]
    slots = [offset for (offset,) in struct.iter_unpack("<I", model["pos_slots"])]
    value = sum(ord(c) << 21 * i for i, c in enumerate(word)) * 0x9E3779B97F4A7C15 % 2**64
    key = (value ^ value >> 32) * 0x9E3779B97F4A7C15 % 2**64 >> 24
    slot = key * 0x9E3779B97F4A7C15 % 2**64 * len(slots) >> 64
    while struct.unpack_from("<I", records, slots[slot]) != (key % 2**32,):
        slot = (slot + 1) % len(slots)
    for offset in range(slots[slot] + 5, slots[slot] + 5 + 4 * records[slots[slot] + 4], 4):
        tag, cost, distance = struct.unpack_from("<BBH", records, offset)
        masks = struct.unpack_from("<II", records, offset + distance) if distance else (0, 0)
        reductions = iter(records[offset + distance + 8 :][:64])
        yield tag, (cost, *({t: next(reductions) for t in range(32) if m >> t & 1} for m in masks))


def tags_cost(model):
    tag_names = ["", *model["pos_tags"]]

    @cache
    def read_candidates(word):
        return dict(read_tag_candidates(model, word)) if word else {0: (0, {}, {})}

    def compute_cost(words, tags):
        total, previous_tag, next_reductions = 0, 0, {}
        for word, tag in [*zip(words, map(tag_names.index, tags), strict=True), ("", 0)]:
            candidate = read_candidates(word).get(tag, (math.inf, {}, {}))
            total += model["pos_steps"][len(tag_names) * previous_tag + tag] + candidate[0]
            total -= next_reductions.get(tag, 0) + candidate[1].get(previous_tag, 0)
            previous_tag, next_reductions = tag, candidate[2]
        return total

    return compute_cost
