"""The libraries that hmmtools.build writes here, and the importer of the modules in them.

Importing a compiled module, such as hmmtools.io._utf8, gives the library that contains it.
"""

import os
import sys
from functools import cache
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from types import ModuleType

DIRECTORY = os.path.dirname(__file__)


@cache
def read_index() -> dict[str, str]:
    """Return the name of each compiled module's library; an unbuilt checkout has none."""
    try:
        with open(os.path.join(DIRECTORY, "index.txt"), encoding="utf-8") as file:
            return dict(line.split() for line in file)
    except FileNotFoundError:
        return {}


def check_build(root_directory: str) -> None:
    """Raise ImportError if a compiled module has no library, or one older than its sources."""
    mtimes = {
        (path := os.path.join(directory, name)): os.stat(path).st_mtime
        for directory, _, names in os.walk(os.path.join(root_directory, "hmmtools"))
        for name in names
        if name.endswith((".pxd", ".so")) or (name[0] == "_" != name[1] and name.endswith(".py"))
    }
    pxd_mtime = max(mtime for path, mtime in mtimes.items() if path.endswith(".pxd"))
    for path, mtime in mtimes.items():
        # jieba/_compat.py is plain Python; it has that name because jieba's module does.
        if path.endswith(".py") and not path.endswith("_compat.py"):
            name = path[len(root_directory) + 1 : -3].replace(os.sep, ".")
            stem = read_index().get(name, "").rpartition(".")[2]
            library_path = os.path.join(DIRECTORY, stem + EXTENSION_SUFFIXES[0])
            if mtimes.get(library_path, 0) < max(mtime, pxd_mtime):
                raise ImportError(
                    f"{path} is not compiled, or has changed since; "
                    "run 'pip install -e .' in the checkout, or start Python outside it"
                )


@cache
def prepare_libraries() -> None:
    """Check the build of a checkout, and prefer the AVX2 builds if the processor can run them."""
    root_directory = os.path.dirname(os.path.dirname(DIRECTORY))
    if os.path.exists(os.path.join(root_directory, "hmmtools/native/types.pxd")):  # not in a wheel
        check_build(root_directory)
    has_avx2 = import_module(read_index()["hmmtools.native._cpu_features"]).HAS_AVX2
    if has_avx2 and not os.environ.get("HMMTOOLS_PORTABLE"):
        __path__.insert(0, os.path.join(DIRECTORY, "avx2"))


class CompiledModuleImporter:
    """A finder and loader that replaces each compiled module with its library."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if not (name.startswith("hmmtools.") and "._" in name) or name.endswith("__"):
            return None
        prepare_libraries()
        if name not in read_index():
            return None
        return ModuleSpec(name, self)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(read_index()[module.__name__])


sys.meta_path.insert(0, CompiledModuleImporter())  # before the finder of the modules' sources
