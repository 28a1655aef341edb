"""Stubs for the parts of jieba that hmmtools lacks. Using one raises an error with a hint."""

import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import NoReturn

from hmmtools.jieba.pickling import PicklableModule

# Each hint completes the message "hmmtools has no NAME, since ...".
PATTERNS_HINT = (
    "the text rules are fixed; to protect more patterns, use hmmtools.Segmenter(keep=...)"
)
FREQUENCIES_HINT = "it has no table of frequencies; use get_FREQ, add_word and load_userdict"
ROUTES_HINT = "it builds no graph of dictionary words; use lcut, or tokenize with mode='search'"
DICTIONARY_HINT = "it has a model and no dictionary file; give one to set_dictionary"
HMM_HINT = "it has another HMM; use lcut, or see hmm-model(1) and hmm-decode(1)"
TAGS_HINT = "it has no table of tags; use add_word with a tag, and posseg.lcut"
PADDLE_HINT = (
    "it has no paddle mode; posseg gives nr, ns, nt and t in place of PER, LOC, ORG and TIME"
)
GRAPH_HINT = "it ranks no graph of words; use textrank or extract_tags as they are"
IDF_HINT = "it has no IDF table of its own; give one to set_idf_path"
WHOOSH_HINT = "it has no analyzer for Whoosh; hmmtools-recipes(7) shows SQLite and tantivy"
INTERNAL_HINT = "that is internal to jieba; see hmmtools-jieba(3) for what to use"


class UnsupportedAttributeError(NotImplementedError, AttributeError):
    """Also an AttributeError, which hasattr, inspect and pickle expect of a missing attribute."""


def raise_unsupported(
    name: str, hint: str, error_type: type[Exception] = NotImplementedError
) -> NoReturn:
    raise error_type(f"hmmtools has no {name}, since {hint}")


def _refuse_call(name: str, hint: str, /, *arguments: object, **options: object) -> NoReturn:
    raise_unsupported(name, hint)


def make_unsupported_function(name: str, hint: str) -> Callable[..., NoReturn]:
    """Return a stub that can be imported and pickled, and that raises when it is called."""
    stub = partial(_refuse_call, name, hint)
    vars(stub).update(__name__=name)
    return stub


class UnsupportedAttribute:
    """A descriptor that raises when the attribute of an instance is read or set."""

    def __init__(self, hint: str) -> None:
        self._hint = hint

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: object = None) -> UnsupportedAttribute:
        if instance is None:
            return self
        raise_unsupported(self._name, self._hint, UnsupportedAttributeError)

    def __set__(self, instance: object, value: object) -> NoReturn:
        raise_unsupported(self._name, self._hint)


class PartialModule(PicklableModule):
    """A module whose attributes in `_hints` can be neither read nor set."""

    _hints: dict[str, str]

    def __getattr__(self, name: str) -> object:
        if name in self._hints:
            raise_unsupported(name, self._hints[name], UnsupportedAttributeError)
        return ModuleType.__getattribute__(self, name)  # raises the standard AttributeError

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._hints:
            raise_unsupported(name, self._hints[name])
        super().__setattr__(name, value)


def declare_unsupported(name: str, hints: dict[str, str]) -> None:
    """Turn the module `name` into a PartialModule. A key of `hints` is space-separated names."""
    module = sys.modules[name]
    vars(module)["_hints"] = {
        attribute: hint for attributes, hint in hints.items() for attribute in attributes.split()
    }
    module.__class__ = PartialModule


class UnsupportedModule(PicklableModule):
    """A submodule of jieba that can be imported, but whose public attributes all raise."""

    def __init__(self, name: str, hint: str) -> None:
        super().__init__(name)
        vars(self).update(_hint=hint, __path__=[])

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise_unsupported(f"{self.__name__}.{name}", vars(self)["_hint"], UnsupportedAttributeError)

    def __setattr__(self, name: str, value: object) -> None:
        if not name.startswith("_") and not isinstance(value, ModuleType):
            raise_unsupported(f"{self.__name__}.{name}", vars(self)["_hint"])
        vars(self)[name] = value
