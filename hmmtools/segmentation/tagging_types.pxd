# The tables and state of POS tagging and entity merging (_tagging_pass.py, _entity_merging.py).

from hmmtools.model.pos_layout cimport PosModel
from hmmtools.native.types cimport u16p, u32, u8p
from hmmtools.tagging.entity_pass cimport EntityPass
from hmmtools.tagging.ner_types cimport NerColumn, NerModel
from hmmtools.tagging.pos_types cimport PosDecoder

cdef struct TaggerTables:  # read-only; threads share what it points to
    PosModel* pos_model
    NerModel* ner_model  # null unless entities are needed
    u16p user_tag_ids  # by tag id in the trie: the tag id in the tagger
    u8p coarse_tags  # by tag: nonzero if its words can be part of a term
    u8p selected_tags  # by tag: whether its tokens are output; null if all are
    u8p entity_tags  # by tag: whether it is an entity type

cdef struct TaggingState:
    PosDecoder pos_decoder
    NerColumn* ner_columns  # by token index
    EntityPass* entity_pass  # runs after `ner_model`; may be null
    u32 continued_tag  # the tag of a token that started in an earlier buffer
