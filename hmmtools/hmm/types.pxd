# The C representation of a first-order HMM, and the inner loops of the Viterbi algorithm.

from hmmtools.native.types cimport f64p, get_buffer_pointer, isize, u16p

cdef struct HmmParameters:  # log probabilities, unless stated otherwise
    isize state_count
    isize symbol_count
    f64p start  # [state]
    f64p final  # [state]
    f64p transitions  # [to][from]
    f64p emissions  # [symbol][state]

cdef inline HmmParameters bind_parameters(isize state_count, object parameters):
    # Point into `parameters`, an array of doubles that holds the four arrays in the order above.
    cdef f64p start = <f64p>get_buffer_pointer(parameters)
    cdef f64p transitions = start + 2 * state_count
    cdef f64p emissions = transitions + state_count * state_count
    cdef isize symbol_count = len(parameters) // state_count - 2 - state_count
    return HmmParameters(
        state_count, symbol_count, start, start + state_count, transitions, emissions
    )

cdef inline f64p get_emissions(HmmParameters model, isize symbol) noexcept nogil:
    # Symbol 0 represents every unknown symbol, that is, every id from `symbol_count` on.
    return model.emissions + model.state_count * (symbol if symbol < model.symbol_count else 0)

cdef inline double find_best_state(f64p scores, f64p addends, isize n, u16p result) noexcept nogil:
    # Return the maximum of scores[state] + addends[state] over `n` states, and store its state in
    # `result`. A tie goes to the first state.
    cdef double best_score = scores[0] + addends[0]
    cdef double score
    cdef isize state, best_state = 0
    for state in range(1, n):
        score = scores[state] + addends[state]
        best_state = state if score > best_score else best_state
        best_score = max(best_score, score)
    result[0] = best_state
    return best_score

cdef inline void advance_viterbi(
    HmmParameters model, isize n, isize symbol, f64p previous, f64p current, u16p backpointers
) noexcept nogil:
    # Compute the column `current` of `n` Viterbi scores. For the first column, `previous` is NULL.
    cdef isize state
    for state in range(n):
        if previous:
            current[state] = find_best_state(
                previous, model.transitions + n * state, n, backpointers + state
            )
        else:
            current[state] = model.start[state]
        current[state] += get_emissions(model, symbol)[state]

cdef struct ColumnScale:  # stored after the entries of a forward or backward column
    double log_factor  # the logarithm of a factor that is common to all entries
    bint is_log_domain  # whether the entries are logarithms

cdef inline ColumnScale* get_column_scale(f64p column, isize state_count) noexcept nogil:
    return <ColumnScale*>(column + state_count)
