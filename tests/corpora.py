"""Paths of the gold corpora, relative to HMMTOOLS_DATA."""

PKU = "research/pku_test_gold.utf8"
MSR = "research/msr_test_gold.utf8"
CITYU = "research/cityu_test_gold.utf8"
NOVEL = "research/novel_test_gold.utf8"
GSD = "open/gold/gsdsimp"  # this and THAI take the suffix .train.txt, .dev.txt or .test.txt
THAI = "open/gold/th_tud"
