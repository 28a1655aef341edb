"""Viterbi and forward-backward decoding of word boundaries with the trigram model.

Boundary i is the position before character i. Its label is one bit: 1 if a word ends there. The
model gives a cost, in eighths of a nat, to each character trigram a b c together with the four
boundary bits around it, and the cost of a segmentation is the sum over its trigrams:

    bit:        g   s2  s1  s0
    character:    a   b   c

Consecutive trigrams share three bits, so a state is the last three bits, with the newest in the
lowest position: there are 8 states. Reading character c appends the bit s0 and drops the oldest bit
g. Each state s = (s2 s1 s0) therefore has two predecessors, 4 * g + (s >> 1), and there are 16
transitions. The transition index is the four bits as a number, 8 * g + s. Text rules and
dictionaries constrain boundaries, which forbids the states whose newest bit disagrees.

- types.pxd has the input and output structs.
- _transition_costs.py defines the 16 transition costs of a character.
- _viterbi.py finds the segmentation of minimum cost; _viterbi_simd.py is its inner loop.
- _forward_backward.py computes the probabilities of boundaries and words.
- _first_order.py decodes with a first-order BMES model instead.
- model/table_layout.pxd describes the tables in which the costs are looked up.
"""
