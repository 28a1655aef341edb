# The interface through which the pipeline runs a pass of _entity_passes.py after the base entity
# model. It calls a function pointer, so that those modules are loaded only if they are needed.

from hmmtools.decoder.types cimport Text, Token
from hmmtools.native.types cimport isize, u16p
from hmmtools.tagging.ner_types cimport NerColumn

cdef struct Entity:
    int start
    int end
    int type_id  # from 1
    float probability

ctypedef void (*RunEntityPass)(EntityPass*, Text*, Token*, NerColumn*, isize) noexcept nogil

cdef struct EntityPass:
    RunEntityPass run  # takes the tokens, the base model's column for each, and their count
    Entity* entities  # those that replace the base model's; null if the pass finds none
    isize entity_count
    u16p type_tags  # by type_id
    Token* merged_tokens  # scratch space
