"""A mypy plugin that writes the stubs of the .pxd files into build/stubs each time mypy starts."""

import re
import shutil
from pathlib import Path

from mypy.plugin import Plugin

ROOT_DIRECTORY = Path(__file__).resolve().parents[2]
STUB_DIRECTORY = ROOT_DIRECTORY / "build/stubs"
PYTHON_TYPES = {
    **dict.fromkeys(["int", "bint", "Py_ssize_t", "short", "long long"], "int"),
    "float": "float",
    "double": "float",
    "void": "None",
    "void*": "Any",
    "PyObject*": "Any",
    "list": "list[Any]",
}
FUNCTION_PATTERN = r"(?:cdef (?:inline )?|    )(\w+\*?) (\w+)(?: \"\w+\")?\(([^)]*)\)"


def convert_type(name):
    name = re.sub(r"u?int\d+_t", "int", re.sub(r"\[\w+]", "*", name.removeprefix("const ")))
    if name.endswith("*") and name not in PYTHON_TYPES:
        return f"pointer[{convert_type(name[:-1])}]"
    return PYTHON_TYPES.get(name, name)


def convert_declaration(declaration):
    c_type, name = declaration.strip().rsplit(" ", 1)
    return f"{name}: {convert_type(c_type)}"


def parse_declarations(path):
    """Return the stub of each name that a .pxd declares."""
    text = re.sub(r'(?s)""".*?"""| *#[^\n]*', "", path.read_text("utf-8"))
    text = re.sub(r"\(\n([^)]*)\)", lambda match: f"({' '.join(match[1].split())})", text)
    text = re.sub(r"(?m)^(cdef inline .*)(\n( .*)?)*", r"\1\n", text)  # drop the bodies
    stubs_by_name = {
        name: f"{name}: int"
        for name in re.findall(r"(?m)^    (?:const \w+ )?([A-Z][A-Z\d_]*)\b", text)
    }
    for c_type, name in re.findall(r"(?m)ctypedef ([^(\n]+) (\w+)$", text):
        if name.endswith("s") and c_type != "long long":  # the type of an array's items
            stubs_by_name[name] = f"{name}: Arrays[{convert_type(c_type)}]"
        else:
            stubs_by_name[name] = f"{name}: TypeAlias = {convert_type(c_type)}"
    for name in re.findall(r"ctypedef \w+ \(\*(\w+)\)", text):  # a pointer to a function
        stubs_by_name[name] = f"{name}: TypeAlias = Any"
    for name, fields in re.findall(r"cdef (?:packed )?struct (\w+):\n((?:    .+\n)+)", text):
        stubs_by_name[name] = "\n    ".join(
            [f"@dataclass\nclass {name}:", *map(convert_declaration, fields.splitlines())]
        )
    for return_type, name, arguments in re.findall(f"(?m)^{FUNCTION_PATTERN}", text):
        parameters = ", ".join(convert_declaration(x) for x in arguments.split(",") if x.strip())
        stubs_by_name[name] = f"def {name}({parameters}) -> {convert_type(return_type)}: ..."
    return stubs_by_name


def generate_stub(path):
    lines = [f"# Generated from {path.name} by generate.py."]
    if path.with_suffix(".py").exists():  # a compiled module: its .py file has the annotations
        module = ".".join(path.relative_to(ROOT_DIRECTORY).with_suffix("").parts)
        return lines + [
            f"from {module} import {name} as {name}" for name in parse_declarations(path)
        ]
    lines += ["from dataclasses import dataclass"]
    lines += ["from typing import Any, TypeAlias", "from cython import Arrays, pointer"]
    for module, names in re.findall(
        r"from (hmmtools\S+) cimport (\([^)]*\)|.*)", path.read_text("utf-8")
    ):
        lines.append(f"from cython.cimports.{module} import {names}")
    return [*lines, *parse_declarations(path).values()]


def generate_stubs():
    """Return a map from the path of each stub to its text."""
    result = {}
    for path in (ROOT_DIRECTORY / "hmmtools").rglob("*.pxd"):
        relative_path = path.relative_to(ROOT_DIRECTORY).with_suffix(".pyi")
        result[STUB_DIRECTORY / "cython/cimports" / relative_path] = (
            "\n".join(generate_stub(path)) + "\n"
        )
        result |= {
            STUB_DIRECTORY / "cython/cimports" / package / "__init__.pyi": ""
            for package in relative_path.parents[:-1]
        }
    return result


def plugin(mypy_version):
    shutil.rmtree(STUB_DIRECTORY, ignore_errors=True)
    shutil.copytree(Path(__file__).parent / "cython", STUB_DIRECTORY / "cython")
    for path, text in generate_stubs().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    return Plugin
