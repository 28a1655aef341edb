"""Learns deltas to a base model's scores, so that it segments as a corpus does.

This is a conditional random field over the model's own features, initialized from the base and
trained by AdaGrad on text from _sequence_sampler.py. It updates only where the marginal probability
of the correct transition is low, so counts that agree with the base change little. A delta is a
feature of model/features.pxd, in nats; a bigram's depends only on the last three boundary bits.

For a new standard, all features learn at their full rates. Otherwise adaptation is local: a feature
is updated only if it contains two adjacent characters of the corpus, and its learning rate is
scaled by

    1 / (1 + frequency / RARE_FREQUENCY) ** 2

where `frequency` is the feature's relative frequency in ordinary text. So the features of a rare
word change at once, and those of a common word only if no other feature can fix the error.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import cython
from cython import (
    address, bint, cast, cclass, cfunc, declare, exceptval, inline, nogil, pointer, void,
)  # fmt: skip
from cython.cimports.hmmtools.decoder._forward_backward import (
    compute_cost_weights, run_forward_backward,
)  # fmt: skip
from cython.cimports.hmmtools.decoder._transition_costs import (
    compute_transition_costs, estimate_bigram_frequency,
)  # fmt: skip
from cython.cimports.hmmtools.decoder._viterbi import decode_span
from cython.cimports.hmmtools.decoder.types import (
    FORBIDDEN_BOUNDARY, FORCED_BOUNDARY, TEXT_START, UNCONSTRAINED, Lattice, Scorer, Text,
)  # fmt: skip
from cython.cimports.hmmtools.io.key_value_record import KeyValueRecord, is_bigram
from cython.cimports.hmmtools.model._quantization import (
    dequantize_score, quantize_cost_reduction, quantize_costs, quantize_importance,
)  # fmt: skip
from cython.cimports.hmmtools.model.features import (
    FEATURE_COUNT, FEATURE_SIZE, LEFT, MIDDLE, RIGHT, TYPE_PATTERN, SharedWeights, apply_adagrad,
    find_shared_weights,
)  # fmt: skip
from cython.cimports.hmmtools.model.table_layout import (
    COST_SCALE, MAX_REDUCTION, MAX_TRANSITION_COST, POSITION_COUNT, REDUCTION_STEP, STATE_COUNT,
    TRANSITION_COUNT, TYPE_PATTERN_COUNT, TrigramModel, get_cost_offset, make_ngram_key,
)  # fmt: skip
from cython.cimports.hmmtools.native.id_table import IdTable, create_id_table, find_id
from cython.cimports.hmmtools.native.types import (
    copy_bytes, doubles, f32p, f32ps, f64p, floats, get_buffer_pointer, i16s, i32, isize,
    retain_buffer, u16p, u16s, u64, u64s, u8p, u8s,
)  # fmt: skip
from cython.cimports.hmmtools.native.unicode import (
    COMBINING_MARK_TYPE, DIGIT_TYPE, FIRST_SYMBOL, LETTER_TYPE, NO_SYMBOL, SENTENCE_BOUNDARY,
    UNKNOWN_CONTEXT,
)  # fmt: skip
from cython.cimports.hmmtools.training._sequence_sampler import sample_sequence
from cython.cimports.hmmtools.training.types import MarkovChain
from cython.cimports.libc.math import INFINITY, log2
from cython.cimports.libc.string import memchr, memset

from hmmtools.native.memory import allocate_zeros
from hmmtools.training._classifier import compute_gradient_share

if TYPE_CHECKING:
    from hmmtools.model.model_file import Model

BYTES_PER_DELTA = 4 * FEATURE_SIZE + 2 * 16 + 1  # with its id table entries and its applied flag
BYTES_PER_SYMBOL = 4 * FEATURE_SIZE * POSITION_COUNT

# Tuned with the built-in model, on the last tenth of People's Daily, the development sets of
# GSDSimp, GCDT and Thai TUD, and a web novel.
RARE_FREQUENCY = declare(cython.double, 3e-5)  # in the units of `estimate_bigram_frequency`
TRIGRAM_FREQUENCY_RATIO = declare(cython.double, 0.1)  # relative to the trigram's rarer bigram
SAMPLE_LENGTH = declare(isize, 200)  # characters per sampled sequence
# no update if the correct transition is at least this probable
UPDATE_THRESHOLD = declare(cython.float, 0.9)
TRIGRAM_RATE = declare(cython.float, 12)
BIGRAM_RATE = declare(cython.float, 14)
NEIGHBOR_RATE = declare(cython.float, 0.5)  # for a left or right character
MIDDLE_RATE = declare(cython.float, 4)
TYPE_PATTERN_RATE = declare(cython.float, 4)
TEXT_MARGIN = declare(cython.float, 2)  # nats by which the correct choice must win at each position
WORD_MARGIN = declare(cython.float, 5)  # the same inside a rare word, so that it generalizes
DICTIONARY_MARGIN = declare(cython.float, 7)  # the same for a dictionary entry
# scales the rate of bigrams in entries of over two characters
DICTIONARY_BIGRAM_SCALE = declare(cython.float, 0.04)
MAX_TRIGRAM_DELTA = declare(cython.float, 7)  # nats; a trigram's record holds no more
IMPORTANCE_PER_NAT = declare(cython.double, 20)  # for pruning an adapted record
# the frequency of an n-gram that any usable model size retains
PROTECTED_FREQUENCY = declare(cython.double, 1e-4)

# Indexed by [16 costs, or a bigram's 8][transition][other transition], as in the classifier.
GRADIENT_SHARES = declare(
    floats[512],
    [
        compute_gradient_share(visible_bits, a, b) / 8
        for visible_bits in (15, 7)
        for a in range(16)
        for b in range(16)
    ],
)


@cfunc
@inline
@nogil
@exceptval(check=False)
def get_transition_index(boundaries: u8p) -> isize:
    """Return the index of the transition to the character at `boundaries[0]`."""
    return boundaries[-2] << 3 | boundaries[-1] << 2 | boundaries[0] << 1 | boundaries[1]


@cython.final
@cclass
class CrfAdapter:
    owned_buffers: list[object]
    scorer: Scorer
    base_symbol_count: isize  # the size of the base's alphabet
    shared: SharedWeights
    ngram_ids: IdTable  # ids of the bigrams and trigrams that have deltas
    deltas: f32p  # indexed by id; the deltas of id 0 stay zero
    is_applied: u8p  # by id: whether the delta was applied to a record of the base
    rate_scale: cython.float  # scales all learning rates for sentences
    is_local: bint
    excluded_trigrams: IdTable  # the labeled trigrams inside the words of the adaptation lexicon
    min_importance: u64  # if not 0, the minimum importance of every n-gram in the corpus

    def __init__(
        self,
        model: "Model",
        character_types: bytes,
        rate_scale: float,
        max_deltas: isize,
        is_local: bint,
    ) -> None:
        """Adapt the base `model`, with deltas for up to `max_deltas` n-grams.

        `character_types` covers the base's symbols, followed by the new ones.
        """
        assert model.tables
        buffers = self.owned_buffers = [model.trigram_model]
        self.is_local, self.rate_scale = is_local, rate_scale
        self.base_symbol_count = len(model.tables.character_types)
        self.excluded_trigrams = create_id_table(buffers, allocate_zeros, max_deltas)
        self.ngram_ids = create_id_table(buffers, allocate_zeros, max_deltas)

        character_deltas = allocate_zeros(BYTES_PER_SYMBOL * len(character_types))
        pattern_deltas = allocate_zeros(4 * FEATURE_SIZE * TYPE_PATTERN_COUNT)
        ngram_deltas = allocate_zeros(4 * FEATURE_SIZE * (max_deltas + 1), False)
        self.shared.character_types = cast(u8p, retain_buffer(buffers, character_types))
        self.shared.characters = cast(f32p, retain_buffer(buffers, character_deltas))
        self.shared.type_patterns = cast(f32p, retain_buffer(buffers, pattern_deltas))
        self.deltas = cast(f32p, retain_buffer(buffers, ngram_deltas))
        self.is_applied = cast(u8p, retain_buffer(buffers, allocate_zeros(max_deltas + 1)))

        cost_weights = compute_cost_weights(model.get_temperature())
        base = cast(pointer[TrigramModel], get_buffer_pointer(model.trigram_model.buffer))
        self.scorer.trigram_model = base[0]
        self.scorer.cost_weights = cast(f64p, retain_buffer(buffers, cost_weights))
        self.scorer.log_training_size = log2(model.lexicon.training_symbol_count + 1)

    def get_min_bigram_frequency(self, symbols: list[int]) -> float:
        """Return the frequency in the base of the rarest bigram in `symbols`."""
        bigram = declare(u16s[2])
        min_frequency: float = 1
        for i in range(1, len(symbols)):
            bigram[0], bigram[1] = symbols[i - 1], symbols[i]
            is_known: bint = min(bigram[0], bigram[1]) > UNKNOWN_CONTEXT
            min_frequency = min(min_frequency, self.get_frequency(bigram + 1) if is_known else 0)
        return min_frequency

    def is_single_word(self, word: list[int]) -> bool:
        """Return whether the base segments the symbols of a short `word`, alone, as one word."""
        symbols, costs, backpointers = declare(u16s[32]), declare(i16s[256]), declare(u64s[16])
        boundaries, constraints, text = declare(u8s[16]), declare(u8s[16]), declare(Text)
        text.symbols, text.transition_costs, text.backpointers = symbols, costs, backpointers
        text.boundaries, text.constraints = boundaries, constraints
        end: isize = TEXT_START + len(word)
        for i in range(32):
            symbols[i] = word[i - TEXT_START] if TEXT_START <= i < end else SENTENCE_BOUNDARY
        for i in range(16):
            boundaries[i] = True
            constraints[i] = UNCONSTRAINED if TEXT_START < i < end else FORCED_BOUNDARY
        decode_span(address(self.scorer), address(text), TEXT_START, end + 1)
        return not memchr(boundaries + TEXT_START + 1, 1, len(word) - 1)

    def exclude_word(self, symbols: list[int]) -> None:
        """Make no updates inside the word `symbols`, which the adaptation lexicon will hold."""
        for i in range(2, len(symbols)):
            transition: u64 = 8 * (i == 2) + (i == len(symbols) - 1)
            key = make_ngram_key(symbols[i - 2], symbols[i - 1], symbols[i]) | transition
            find_id(address(self.excluded_trigrams), key, True)

    def protect_from_pruning(self) -> None:
        """Raise the importance of the corpus's n-grams, so that a smaller model retains them."""
        self.min_importance = quantize_importance(
            PROTECTED_FREQUENCY * 2**self.scorer.log_training_size
        )

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def get_deltas(self, key: u64, create: bint) -> f32p:
        """Return the deltas of the n-gram `key`; zeros if it has none and `create` is false."""
        return self.deltas + FEATURE_SIZE * find_id(address(self.ngram_ids), key, create)

    @cfunc
    @inline
    @nogil
    @exceptval(check=False)
    def find_features(self, symbols: u16p, features: pointer[f32p], create: bint) -> isize:
        """Store pointers to the deltas of the transition to `symbols[0]`; return their count.

        `features` receives the bigram's deltas, then the trigram's, then the shared ones.
        """
        left, middle, right = symbols[-2], symbols[-1], symbols[0]
        if UNKNOWN_CONTEXT in (middle, right):
            return 0
        # A reserved symbol stands for many characters, or for every sentence boundary.
        adapts_bigram: bint = not self.is_local or min(middle, right) >= FIRST_SYMBOL
        adapts_trigram: bint = adapts_bigram or min(left, middle) >= FIRST_SYMBOL
        key = make_ngram_key(NO_SYMBOL, middle, right)
        features[0] = self.get_deltas(key, create and adapts_bigram)
        if middle == SENTENCE_BOUNDARY or left == UNKNOWN_CONTEXT:
            return 1
        key = make_ngram_key(left, middle, right)
        features[1] = self.get_deltas(key, create and adapts_trigram)
        if self.is_local:
            return 2
        find_shared_weights(self.shared, left, middle, right, features)
        return FEATURE_COUNT

    @cfunc
    @nogil
    @exceptval(check=False)
    def get_frequency(self, symbols: u16p) -> float:
        """Return the frequency in the base of the bigram that ends at `symbols[0]`."""
        is_known: bint = (
            symbols[-1] < self.base_symbol_count and symbols[0] < self.base_symbol_count
        )
        return estimate_bigram_frequency(address(self.scorer), symbols) if is_known else 0

    @cfunc
    @nogil
    @exceptval(check=False)
    def compute_rate_scale(self, frequency: float) -> float:
        """Return the factor on the learning rate of an n-gram with `frequency`, in sentences."""
        if self.is_local:
            return self.rate_scale / (1 + frequency / RARE_FREQUENCY) ** 2
        return self.rate_scale

    @cfunc
    @nogil
    @exceptval(check=False)
    def compute_margin(self, text: pointer[Text], index: isize) -> float:
        """Return the nats by which the correct choice must win at boundary `index`."""
        margin: float = TEXT_MARGIN * self.compute_rate_scale(INFINITY)
        if not text[0].boundaries[index]:
            scale = self.compute_rate_scale(self.get_frequency(text[0].symbols + index))
            margin += WORD_MARGIN * (scale - self.compute_rate_scale(INFINITY))
        return margin

    @cfunc
    @nogil
    @exceptval(check=False)
    def set_constraints(self, text: pointer[Text], end: isize) -> void:
        """Constrain the boundaries that the n-gram scores do not decide.

        The inside of an excluded word is first relabeled as the base segments it.
        """
        symbols, boundaries, constraints = text[0].symbols, text[0].boundaries, text[0].constraints
        character_types = self.shared.character_types
        is_excluded = declare(u8s[256])
        memset(is_excluded, 0, 256)
        if self.excluded_trigrams.count:
            for i in range(TEXT_START, end):
                key = make_ngram_key(symbols[i - 2], symbols[i - 1], symbols[i])
                key |= get_transition_index(boundaries + i)
                if find_id(address(self.excluded_trigrams), key, False):
                    is_excluded[i - 1] = is_excluded[i] = True
            for index in range(TEXT_START, end + 1):
                constraint = FORCED_BOUNDARY if boundaries[index] else FORBIDDEN_BOUNDARY
                constraints[index] = UNCONSTRAINED if is_excluded[index] else constraint
            decode_span(cython.NULL, text, TEXT_START, end)
        for index in range(TEXT_START + 1, end + 1):
            left, right = character_types[symbols[index - 1]], character_types[symbols[index]]
            is_fixed: bint = left in (DIGIT_TYPE, LETTER_TYPE) and right in (
                DIGIT_TYPE,
                LETTER_TYPE,
            )
            is_fixed |= SENTENCE_BOUNDARY in (symbols[index - 1], symbols[index])
            is_fixed |= right == COMBINING_MARK_TYPE
            is_fixed |= is_excluded[index]
            constraint = FORCED_BOUNDARY if boundaries[index] else FORBIDDEN_BOUNDARY
            constraints[index] = constraint if is_fixed and index < end else UNCONSTRAINED

    @cfunc
    @nogil
    @exceptval(check=False)
    def prepare_sample(self, text: pointer[Text], end: isize, is_dictionary: bint) -> void:
        """Set the constraints and the transition costs of `text`.

        The costs include the current deltas, and the margin as a penalty on the correct choice.
        """
        symbols, boundaries = text[0].symbols, text[0].boundaries
        character_types = self.shared.character_types
        features, scores = declare(f32ps[6]), declare(floats[16])
        base_symbols = declare(u16s[256])
        for i in range(256):  # the base treats a new symbol as an unknown character of its type
            base_symbols[i] = (
                symbols[i] if symbols[i] < self.base_symbol_count else character_types[symbols[i]]
            )
        compute_transition_costs(
            address(self.scorer),
            base_symbols + TEXT_START,
            end - TEXT_START,
            text[0].transition_costs + TRANSITION_COUNT * TEXT_START,
        )
        self.set_constraints(text, end)
        for i in range(TEXT_START, end):
            margin: cython.float = (
                DICTIONARY_MARGIN if is_dictionary else self.compute_margin(text, i + 1)
            )
            for t in range(TRANSITION_COUNT):
                scores[t] = -margin * (t & 1 == boundaries[i + 1])
            for k in range(self.find_features(symbols + i, features, False)):
                for t in range(TRANSITION_COUNT):
                    scores[t] += features[k][t]
            costs = text[0].transition_costs + TRANSITION_COUNT * i
            max_score: cython.float = -INFINITY
            for t in range(TRANSITION_COUNT):
                scores[t] = COST_SCALE * scores[t] - costs[t]
                max_score = max(max_score, scores[t])
            for t in range(TRANSITION_COUNT):
                costs[t] = min(cast(i32, max_score - scores[t] + 0.5), MAX_TRANSITION_COST)

    @cfunc
    @nogil
    @exceptval(check=False)
    def update_transition(
        self, text: pointer[Text], lattice: Lattice, i: isize, is_dictionary: bint
    ) -> void:
        """Update the deltas of the transition to character `i` from the marginals in `lattice`."""
        symbols, expected = text[0].symbols + i, get_transition_index(text[0].boundaries + i)
        gradient, update, features = declare(floats[16]), declare(floats[32]), declare(f32ps[6])
        for state in range(STATE_COUNT):
            marginal = lattice.state_marginals[STATE_COUNT * i + state]
            boundary_probability = lattice.next_boundary_probabilities[STATE_COUNT * i + state]
            gradient[2 * state + 1] = -marginal * boundary_probability
            gradient[2 * state] = -marginal - gradient[2 * state + 1]
        if -gradient[expected] >= UPDATE_THRESHOLD:
            self.find_features(symbols, features, self.min_importance != 0)
            return
        gradient[expected] += 1
        square_sum: cython.float = 0
        memset(update, 0, 4 * 32)
        for t in range(TRANSITION_COUNT):
            square_sum += gradient[t] * gradient[t]
            coefficients = GRADIENT_SHARES + TRANSITION_COUNT * t
            for other in range(TRANSITION_COUNT):
                update[other] += gradient[t] * coefficients[other]
                update[TRANSITION_COUNT + other] += gradient[t] * coefficients[256 + other]
        if is_dictionary:
            # The boundary bits 101 are a word of two characters.
            bigram_scale: cython.float = 1 if expected & 7 == 5 else DICTIONARY_BIGRAM_SCALE
            trigram_scale: cython.float = 1
        else:
            bigram_scale = self.compute_rate_scale(self.get_frequency(symbols))
            frequency = min(self.get_frequency(symbols - 1), self.get_frequency(symbols))
            trigram_scale = self.compute_rate_scale(TRIGRAM_FREQUENCY_RATIO * frequency)
        count = self.find_features(symbols, features, True)
        if count and features[0] != self.deltas:
            apply_adagrad(
                features[0], update + TRANSITION_COUNT, square_sum, bigram_scale * BIGRAM_RATE
            )
        if count > 1 and features[1] != self.deltas:
            apply_adagrad(features[1], update, square_sum, trigram_scale * TRIGRAM_RATE)
            for t in range(TRANSITION_COUNT):
                features[1][t] = min(max(features[1][t], -MAX_TRIGRAM_DELTA), MAX_TRIGRAM_DELTA)
        # A word list is no evidence about characters in general.
        if count == FEATURE_COUNT and not is_dictionary:
            apply_adagrad(features[LEFT], update, square_sum, self.rate_scale * NEIGHBOR_RATE)
            apply_adagrad(features[MIDDLE], update, square_sum, self.rate_scale * MIDDLE_RATE)
            apply_adagrad(features[RIGHT], update, square_sum, self.rate_scale * NEIGHBOR_RATE)
            apply_adagrad(
                features[TYPE_PATTERN], update, square_sum, self.rate_scale * TYPE_PATTERN_RATE
            )

    def train_on_samples(
        self, chain_buffer: bytearray, character_count: isize, is_dictionary: bint
    ) -> None:
        """Train on `character_count` characters sampled from the MarkovChain in `chain_buffer`.

        The samples are dictionary entries if `is_dictionary`, and otherwise sentences.
        """
        chain = cast(pointer[MarkovChain], get_buffer_pointer(chain_buffer))
        symbols, costs = declare(u16s[256], [0] * 256), declare(i16s[4096])
        boundaries, constraints = declare(u8s[256]), declare(u8s[256])
        backpointers = declare(u64s[256])
        state_marginals, boundary_probabilities = declare(floats[2048]), declare(floats[2048])
        text, lattice = declare(Text), declare(Lattice)
        text.symbols, text.transition_costs, text.backpointers = symbols, costs, backpointers
        text.boundaries, text.constraints = boundaries, constraints
        lattice.state_marginals = state_marginals
        lattice.next_boundary_probabilities = boundary_probabilities
        while character_count > 0:
            end = TEXT_START + sample_sequence(chain, address(text), SAMPLE_LENGTH, is_dictionary)
            character_count -= end - TEXT_START
            self.prepare_sample(address(text), end, is_dictionary)
            run_forward_backward(self.scorer.cost_weights, address(text), TEXT_START, end, lattice)
            for i in range(TEXT_START, end - 3):  # the last transitions lack right context
                self.update_transition(address(text), lattice, i, is_dictionary)

    @cfunc
    def adapt_record(self, record: KeyValueRecord, ngram_id: isize) -> KeyValueRecord:
        """Return `record` with the deltas of `ngram_id` added, and its importance raised."""
        scores, deltas = declare(doubles[16]), self.deltas + FEATURE_SIZE * ngram_id
        min_score: float = INFINITY
        max_score: float = -INFINITY
        max_delta: float = 0
        for t in range(STATE_COUNT if is_bigram(record) else TRANSITION_COUNT):
            scores[t] = dequantize_score(record, t) + deltas[t]
            min_score = min(min_score, scores[t])
            max_score = max(max_score, scores[t])
            max_delta = max(max_delta, abs(deltas[t]))
        importance = max(quantize_importance(IMPORTANCE_PER_NAT * max_delta), self.min_importance)
        record.key = record.key >> 16 << 16 | max(record.key & 0xFFFF, importance)
        record.value = 0
        if is_bigram(record):
            quantize_costs(scores, STATE_COUNT, cast(u8p, address(record.value)))
            return record
        max_range: float = MAX_REDUCTION * REDUCTION_STEP / cast(cython.double, COST_SCALE)
        min_score = max(min_score, max_score - max_range)
        for t in range(TRANSITION_COUNT):
            record.value |= quantize_cost_reduction(max(scores[t] - min_score, 0), t)
        return record

    def apply_deltas(self, records: bytearray) -> bytes:
        """Return the base's `records` with their deltas added."""
        array = cast(pointer[KeyValueRecord], get_buffer_pointer(records))
        for i in range(len(records) // cython.sizeof(KeyValueRecord)):
            if ngram_id := find_id(address(self.ngram_ids), array[i].key >> 16 << 16, False):
                array[i] = self.adapt_record(array[i], ngram_id)
                self.is_applied[ngram_id] = True
        return bytes(records)

    def make_new_records(self) -> Iterator[bytes]:
        """Yield the records that the base lacks. Call `apply_deltas` on all of the base's first."""
        record = declare(KeyValueRecord)
        output = bytearray()
        for ngram_id in range(1, self.ngram_ids.count + 1):
            if not self.is_applied[ngram_id]:
                record.key, record.value = self.ngram_ids.keys[ngram_id], 0
                record = self.adapt_record(record, ngram_id)
                if record.value:
                    output += copy_bytes(address(record), cython.sizeof(KeyValueRecord))
            if ngram_id % 8192 == 0 or ngram_id == self.ngram_ids.count:
                yield bytes(output)
                output.clear()

    def build_dense_tables(
        self, character_costs: bytes, pattern_costs: bytes
    ) -> tuple[bytes, bytes]:
        """Return the base's `character_costs` and `pattern_costs` with their deltas added."""
        return (
            adapt_dense_costs(character_costs, self.shared.characters),
            adapt_dense_costs(pattern_costs, self.shared.type_patterns),
        )


@cfunc
def adapt_dense_costs(costs: bytes, deltas: f32p) -> bytes:
    buffer = bytearray(costs)
    scores = declare(doubles[16])
    for i in range(len(costs) // TRANSITION_COUNT):
        cost_vector = get_buffer_pointer(buffer) + TRANSITION_COUNT * i
        for transition in range(TRANSITION_COUNT):
            cost: float = cost_vector[get_cost_offset(transition)]
            scores[transition] = deltas[FEATURE_SIZE * i + transition] - cost / COST_SCALE
        quantize_costs(scores, TRANSITION_COUNT, cost_vector)
    return bytes(buffer)
