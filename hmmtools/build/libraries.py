"""Groups the compiled modules into libraries, and writes a Cython source for each library.

Every extension has a fixed build cost for its initialization and support code, so the compiled
modules of a package share one. Those marked for AVX2 share a second one, which is compiled twice.

A library's source is a list of `include` statements, in a copy of the package tree. The modules in
that copy differ only in their imports, and keep their paths and line numbers, so Cython's errors
and Python's tracebacks point to the real files.
"""

import ast
import builtins
import re
import shutil
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

from setuptools.errors import CompileError

PACKAGE_DIRECTORY = Path("hmmtools")
LIBRARY_PACKAGE = "hmmtools.compiled"
CIMPORT_PREFIX = "cython.cimports."
CIMPORT_PATTERN = r"from cython\.cimports\.(hmmtools\S+) import|from (hmmtools\S+) cimport"

# A module asks for a special build with one of these lines, so no rename can lose the request.
AVX2_MARKER = "# build: avx2\n"  # compile it a second time, for AVX2
HOT_GLUE_MARKER = "# build: optimize glue\n"  # it calls Python's C API for each word or text


class Module(NamedTuple):
    name: str
    path: Path
    text: str
    statements: list[ast.stmt]

    @property
    def imports(self) -> list[ast.ImportFrom]:
        return [node for node in self.statements if isinstance(node, ast.ImportFrom)]


class Library(NamedTuple):
    name: str
    modules: list[Module]  # each follows those that it imports

    @property
    def path(self) -> Path:
        return Path(*self.name.split(".")).with_suffix(".pyx")

    @property
    def has_avx2_build(self) -> bool:
        return AVX2_MARKER in self.modules[0].text


def find_libraries() -> list[Library]:
    """Return the libraries. A compiled module is named `_*.py`, and imports Cython's names."""
    groups: dict[str, list[Module]] = {}
    for path in sorted(PACKAGE_DIRECTORY.rglob("_[a-z]*.py")):
        text = path.read_text("utf-8")
        if "from cython" in text:
            name = ".".join(path.with_suffix("").parts)
            suffix = "_simd" if AVX2_MARKER in text else ""
            modules = groups.setdefault(f"{LIBRARY_PACKAGE}.{path.parts[1]}{suffix}", [])
            modules.append(Module(name, path, text, ast.parse(text, path).body))
    return [Library(name, sort_by_imports(modules)) for name, modules in groups.items()]


def get_imported_module(statement: ast.ImportFrom) -> str:
    return (statement.module or "").removeprefix(CIMPORT_PREFIX)


def sort_by_imports(modules: list[Module]) -> list[Module]:
    modules_by_name = {module.name: module for module in modules}
    graph = {module.name: map(get_imported_module, module.imports) for module in modules}
    names = TopologicalSorter(graph).static_order()
    return [modules_by_name[name] for name in names if name in modules_by_name]


def list_bindings(node: ast.AST, module_name: str) -> Iterator[tuple[str, str, int]]:
    """Yield each global name that `node` binds, the qualified name of its value, and the line."""
    match node:
        case ast.ImportFrom():
            for alias in node.names:
                origin = f"{get_imported_module(node)}.{alias.name}"
                yield alias.asname or alias.name, origin, alias.lineno
        case ast.alias():
            yield node.asname or node.name, node.name, node.lineno
        case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
            yield name, f"{module_name}.{name}", node.lineno
        case ast.comprehension():
            pass  # its variables are local
        case _:
            for child in ast.iter_child_nodes(node):
                yield from list_bindings(child, module_name)


def check_name_collisions(library: Library) -> None:
    """Raise CompileError if a global name has two meanings, since the modules share one scope."""
    first_bindings = {name: (name, "Python's builtins") for name in dir(builtins)}
    errors = []
    for module in library.modules:
        for name, origin, line in list_bindings(ast.Module(module.statements), module.name):
            location = f"{module.path}:{line}"
            first_origin, first_location = first_bindings.setdefault(name, (origin, location))
            if origin != first_origin:
                errors.append(
                    f"{location}: the global name {name} has another meaning in {first_location}, "
                    f"and both are compiled into {library.name}; rename one of them"
                )
    if errors:
        raise CompileError("\n".join(errors))


def rewrite_imports(module: Module, library_names: dict[str, str]) -> str:
    """Return the text of `module` for its library; `library_names` has each module's library."""
    lines = module.text.split("\n")
    for statement in module.imports:
        imported, first = get_imported_module(statement), statement.lineno - 1
        if imported == "__future__" or library_names.get(imported) == library_names[module.name]:
            lines[first : statement.end_lineno] = [""] * len(lines[first : statement.end_lineno])
        elif imported in library_names:
            lines[first] = lines[first].replace(imported, library_names[imported])
    return "\n".join(lines)


def format_includes(paths: list[Path]) -> str:
    return "".join(f'include "{path}"\n' for path in paths)


def write_source_tree(libraries: list[Library], root_directory: Path) -> None:
    """Write everything that Cython reads to translate `libraries` into `root_directory`."""
    library_names = {module.name: x.name for x in libraries for module in x.modules}
    files = {path: path.read_text("utf-8") for path in PACKAGE_DIRECTORY.rglob("*.pxd")}
    for library in libraries:
        check_name_collisions(library)
        sources = {x.path: rewrite_imports(x, library_names) for x in library.modules}
        headers = [header for path in sources if (header := path.with_suffix(".pxd")) in files]
        files |= sources
        files[library.path] = "from __future__ import annotations\n" + format_includes([*sources])
        files[library.path.with_suffix(".pxd")] = format_includes(headers)
    shutil.rmtree(root_directory, ignore_errors=True)
    for path, text in files.items():
        (root_directory / path.parent).mkdir(parents=True, exist_ok=True)
        (root_directory / path.parent / "__init__.py").touch()
        (root_directory / path).write_text(text, "utf-8")
    (root_directory / PACKAGE_DIRECTORY / "__init__.py").touch()


def find_dependencies(library: Library) -> set[Path]:
    """Return the files that Cython reads for `library`. Call this in the written source tree."""
    paths = [library.path, library.path.with_suffix(".pxd")]
    for path in paths:  # which grows
        text = path.read_text("utf-8")
        found = {Path(name) for name in re.findall(r'(?m)^include "(.*)"', text)}
        for name in map("".join, re.findall(CIMPORT_PATTERN, text)):
            found.add(Path(*name.split(".")).with_suffix(".pxd"))
        paths += found.difference(paths)
    return set(paths)
