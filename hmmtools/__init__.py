"""Train hidden Markov models and segment Chinese into words. The manual is hmmtools(3)."""

from importlib import import_module

lazy from hmmtools.errors import HmmError
lazy from hmmtools.ner.training import train_ner
lazy from hmmtools.segmenter import Segmenter, cut, tag
lazy from hmmtools.training.pipeline import train

# These install importers, so they must run now; an import statement could be lazy.
import_module("hmmtools.compiled")
import_module("hmmtools.pickle_compat")

__all__ = ["HmmError", "Segmenter", "cut", "tag", "train", "train_ner"]
__version__ = "0.7.1"
