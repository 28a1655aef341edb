# The features of a trigram, shared by training/_classifier.py and training/_crf_adaptation.py. A
# feature has a weight for each of the 16 transitions, followed by its AdaGrad accumulator.

from libc.math cimport sqrtf

from hmmtools.model.table_layout cimport POSITION_COUNT, TRANSITION_COUNT, get_type_pattern
from hmmtools.native.types cimport f32p, isize, u16, u8p

cdef enum:
    FEATURE_SIZE = 17  # floats

    # Feature indices. Each trainer stores features 0 and 1, the n-grams, in its own way.
    MIDDLE = 2
    LEFT = 3
    RIGHT = 4
    TYPE_PATTERN = 5
    FEATURE_COUNT = 6

cdef struct SharedWeights:  # the weights that different trigrams have in common
    u8p character_types
    f32p characters  # [symbol][left, middle, right]
    f32p type_patterns

cdef inline void find_shared_weights(
    SharedWeights shared, u16 left, u16 middle, u16 right, f32p* features
) noexcept nogil:
    # Store the addresses of the character and type pattern features in `features`.
    cdef u8p types = shared.character_types
    cdef u16 packed_types = types[left] << 6 | types[middle] << 3 | types[right]
    cdef u16 pattern = get_type_pattern(left, middle, right, packed_types)
    features[<isize>LEFT] = shared.characters + FEATURE_SIZE * (POSITION_COUNT * left)
    features[<isize>MIDDLE] = shared.characters + FEATURE_SIZE * (POSITION_COUNT * middle + 1)
    features[<isize>RIGHT] = shared.characters + FEATURE_SIZE * (POSITION_COUNT * right + 2)
    features[<isize>TYPE_PATTERN] = shared.type_patterns + FEATURE_SIZE * pattern

cdef inline void apply_adagrad(
    f32p feature, f32p gradient, float squared_norm, float learning_rate
) noexcept nogil:
    feature[<isize>TRANSITION_COUNT] += squared_norm
    cdef float step = learning_rate / sqrtf(feature[<isize>TRANSITION_COUNT] + 1)
    for transition in range(<isize>TRANSITION_COUNT):
        feature[transition] += step * gradient[transition]
