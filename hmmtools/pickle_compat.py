"""Creates, on demand, the modules that pickles of earlier releases name and that have moved."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# The current name of each object by its name in a pickle, both without the prefix "hmmtools.".
LEGACY_NAMES = {
    "stored.restore": "segmenter.restore",
    "adapters.spacy.Tokenizer": "integrations.spacy.Tokenizer",
    "cutting.segmenter.restore": "segmenter.restore_version_1",
    "cutting.segmenter.Segmenter": "segmenter.Segmenter",
    "cutting.segmenter.cut": "segmenter.cut",
    "cutting.segmenter.tag": "segmenter.tag",
    "cutting.setup.Rules": "segmentation.options.SegmenterOptions",
    "cutting.spacy_tokenizer.Tokenizer": "integrations.spacy.Tokenizer",
    "kernels.adapters.pairs.Pair": "jieba._pair.Pair",
    "kernels.cut.pairs.Pair": "jieba._pair.Pair",
}


class LegacyModuleImporter:
    """A finder and loader for the modules in LEGACY_NAMES and their parent packages."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if any(f"hmmtools.{legacy_name}".startswith(name + ".") for legacy_name in LEGACY_NAMES):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for legacy_name, current_name in LEGACY_NAMES.items():
            legacy_module, _, legacy_attribute = f"hmmtools.{legacy_name}".rpartition(".")
            if legacy_module == module.__name__:
                current_module, _, attribute = f"hmmtools.{current_name}".rpartition(".")
                setattr(module, legacy_attribute, getattr(import_module(current_module), attribute))


sys.meta_path.append(LegacyModuleImporter())
