# Builds every file in ../data. It needs a checkout, installed with pip install -e and the
# extra "recipe"; the directory of open data that ../data/NOTICE describes; Debian's packages
# sunpinyin-data and sunpinyin-utils; and the model google-bert/bert-base-chinese, which it
# downloads from huggingface.co. Two taggers are installed as below (LAC needs 3.11):
#
#     python3.11 -m venv lac
#     lac/bin/pip install paddlepaddle==2.6.2 'numpy<2' opencc==1.4.2 'setuptools<80' wheel
#     lac/bin/pip install --no-build-isolation --no-deps lac==2.1.2
#     python3 -m spacy download zh_core_web_md  # version 3.8.0; conda-forge has it too
#
#     make -j 2 -C hmmtools/recipe OPEN=/path/to/open LAC_PYTHON=$PWD/lac/bin/python
#
# wapic, LAC and spaCy label a sample of the text. A BERT teacher learns from them and from the gold
# entities, and labels all of the text. The built-in models learn from the teacher.
#
# The teacher takes four minutes on an H100, and an estimated few days on two cores; the rest takes
# about an hour of CPU time and 10 GB of memory. After an interruption, the same command resumes.
# The teacher rounds differently on each kind of processor, so the models vary a little.
#
# "make weights" fits the weights of terms, for which RESEARCH must name the directory research that
# hmmtools-figures(7) describes.
# "make tables" rebuilds the tables of characters and of folded words, from OpenCC and from the
# Unicode Character Database in UCD, as Debian's package unicode-data installs it.

SHELL := bash
.SHELLFLAGS := -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all tables fold-tables weights

PYTHON ?= python3
WORK ?= build
LAC_PYTHON ?= $(PYTHON)
SPACY_MODEL ?= zh_core_web_md
BERT ?= google-bert/bert-base-chinese
OPEN_GRAM ?= $(firstword $(wildcard /usr/lib/*/sunpinyin/data))
UCD ?= /usr/share/unicode
OPENCC ?= $(shell $(PYTHON) -c 'import opencc; print(opencc.__path__[0])')/clib
OPENCC_DICTIONARIES := STCharacters STPhrases TSPhrases JPShinjitaiCharacters \
	TWVariants TWVariantsRevPhrases TWPhrasesRev HKVariants HKPhrasesRev

export PYTHONUTF8 := 1
DATA := ../data
LEXICONS := $(OPEN)/lexicon
CORRECT := $(PYTHON) correct_labels.py $(LEXICONS)
# The passages from which the teacher learns boundaries, and those that LAC and spaCy tag too.
SEGMENTED_COUNT := 150000
TAGGED_COUNT := 32000
LABELS := $(foreach shard,0 1 2 3,$(WORK)/shard$(shard).npz)
CORPORA := $(addprefix $(WORK)/,real web synthetic)

all: $(addprefix $(DATA)/,zh.bin tags.bin names.bin vocabulary.bin)

# The next steps load what is in DATA, so nothing there may be seen half written.
$(DATA)/%.bin: $(WORK)/%.bin
	cp $< $@.new && mv $@.new $@

# 1. The text, and the labels of other programs.

$(WORK)/passages.txt: $(sort $(wildcard $(OPEN)/raw/*.txt))
	mkdir -p $(@D)
	$(PYTHON) split_passages.py $^ > $@

$(WORK)/simplified.txt: $(WORK)/passages.txt
	cut -f 2 $< | $(PYTHON) simplified.py > $@

$(WORK)/wapic.words: $(WORK)/passages.txt
	cut -f 2 $< | $(PYTHON) segment_by_wapic.py | $(CORRECT) > $@

$(WORK)/web.words:
	mkdir -p $(@D)
	tslminfo -v -p $(OPEN_GRAM)/lm_sc.t3g | $(PYTHON) sample_web_text.py $(OPEN_GRAM)/pydict_sc.bin \
		| $(PYTHON) segment_by_wapic.py | $(CORRECT) > $@

$(WORK)/seed.words: $(WORK)/wapic.words
	head -n $(TAGGED_COUNT) $< > $@

$(WORK)/seed.lac: $(WORK)/passages.txt
	head -n $(TAGGED_COUNT) $< | cut -f 2 | $(LAC_PYTHON) tag_by_lac.py > $@

$(WORK)/seed.spacy: $(WORK)/seed.words
	$(PYTHON) tag_by_spacy.py $(SPACY_MODEL) < $< > $@

$(WORK)/seed.tags: $(addprefix $(WORK)/seed.,words lac spacy)
	$(PYTHON) ensemble_pos.py $(LEXICONS) $^ > $@

# 2. The teacher.

$(WORK)/examples.jsonl: $(addprefix $(WORK)/,simplified.txt wapic.words seed.lac seed.spacy seed.tags)
	$(PYTHON) teacher_examples.py $(OPEN) $< <(head -n $(SEGMENTED_COUNT) $(word 2,$^)) \
		$(wordlist 3,5,$^) > $@

$(WORK)/teacher.pt: $(WORK)/examples.jsonl
	$(PYTHON) teacher.py train $(BERT) $< $@

$(LABELS:.npz=.txt) &: $(WORK)/simplified.txt
	split -d -a 1 -n l/4 --additional-suffix .txt $< $(WORK)/shard

$(WORK)/terms.txt: $(LEXICONS)/thuocl.txt
	mkdir -p $(@D)
	cut -f 1 $< | grep . > $@

$(WORK)/%.npz: $(WORK)/teacher.pt $(WORK)/%.txt
	$(PYTHON) teacher.py label $(BERT) $^ $@

# 3. The training corpora.

$(WORK)/voted.words: $(WORK)/wapic.words $(LABELS)
	$(PYTHON) apply_labels.py words $^ > $@

$(WORK)/recent.txt: $(addprefix $(WORK)/,seed.tags passages.txt voted.words web.words)
	$(PYTHON) find_recent_words.py $(OPEN) $^ > $@

$(WORK)/real.words: $(WORK)/voted.words $(WORK)/recent.txt
	$(CORRECT) $(WORK)/recent.txt < $< > $@

$(WORK)/real.tags: $(WORK)/real.words $(LABELS)
	$(PYTHON) apply_labels.py tags $< $(LEXICONS) $(LABELS) > $@

$(WORK)/terms.tags: $(WORK)/terms.txt $(WORK)/terms.npz
	$(PYTHON) apply_labels.py nouns $^ > $@

$(WORK)/real.entities: $(WORK)/simplified.txt $(LABELS)
	$(PYTHON) apply_labels.py entities $^ > $@

$(WORK)/synthetic.words: $(WORK)/real.tags $(WORK)/recent.txt
	$(PYTHON) augment_words.py $(OPEN) $^ > $@

# 4. The models. Only adaptation reads the line records of the counts.

$(WORK)/%.counts: $(WORK)/%.words
	bmes-tag --format words $< | hmm-count -S 2G | grep -v ^line > $@

$(WORK)/pruned.bin: $(CORPORA:=.counts)
	hmm-fit --max-size 15600K -S 3G -o $@ $^

$(WORK)/zh.bin: $(WORK)/pruned.bin $(CORPORA:=.words)
	$(PYTHON) refine_model.py $^ > $@

$(WORK)/tags.bin: $(WORK)/real.tags $(WORK)/terms.tags
	cat $^ | bmes-tag --pos | hmm-count -S 2G | grep -v ^line \
		| $(PYTHON) fit_tagger.py /dev/stdin > $@

$(WORK)/names.bin: $(WORK)/real.entities $(DATA)/zh.bin $(DATA)/tags.bin
	$(PYTHON) fit_ner.py $(OPEN) $< > $@

$(WORK)/vocabulary.bin: $(WORK)/passages.txt $(WORK)/voted.words
	$(PYTHON) vocabulary.py $(LEXICONS)/{cedict_hans,thuocl}.txt $^ > $@

weights:
	$(PYTHON) fit_terms.py $(OPEN) $(RESEARCH) > weights.new
	mv weights.new $(DATA)/term_weights.json

tables:
	$(PYTHON) unicode_tables.py classes.txt > $(DATA)/classes.txt
	$(PYTHON) unicode_tables.py folds.txt > $(DATA)/folds.txt
	$(PYTHON) unicode_tables.py radicals.txt < $(UCD)/EquivalentUnifiedIdeograph.txt \
		> $(DATA)/radicals.txt
	$(MAKE) fold-tables
	$(PYTHON) -m hmmtools.recipe.compile_patterns

fold-tables: $(OPENCC_DICTIONARIES:%=$(WORK)/opencc/%.txt)
	$(PYTHON) fold_tables.py $(WORK)/opencc $(UCD) $(OPEN)/lexicon $(DATA)

$(WORK)/opencc/%.txt:
	mkdir -p $(@D)
	$(OPENCC)/bin/opencc_dict -f ocd2 -t text -i $(OPENCC)/share/opencc/$*.ocd2 -o $@
