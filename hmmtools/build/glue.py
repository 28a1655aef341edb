"""Edits the C that Cython generates for a library.

Most of that C is glue: calls of Python's C API, which the compiler cannot make much faster. To save
build time, each function of glue gets an attribute that lowers its optimization level:

- UNOPTIMIZED, if it runs rarely;
- LIGHTLY_OPTIMIZED, if it loops over Python objects, is a constructor with a loop, or is in a
  module with HOT_GLUE_MARKER.

A @cfunc, and any other function with a loop over C values, keeps the full optimization.

An UNOPTIMIZED function also loses its branch hints and its inline reference counting, which only
make its code longer.
"""

import ast
import re

from hmmtools.build.libraries import HOT_GLUE_MARKER, Library

ATTRIBUTE_DEFINITIONS = """
#ifdef __clang__
#define UNOPTIMIZED __attribute__((optnone))
#define LIGHTLY_OPTIMIZED
#else
/* Without `inline`, GCC would emit such a function even if it is unused. */
#define UNOPTIMIZED inline __attribute__((optimize("O0")))
#define LIGHTLY_OPTIMIZED __attribute__((optimize("O1")))
#endif
#define CALL_INCREF(object) Py_IncRef((PyObject *)(object))
#define CALL_DECREF(object) Py_DecRef((PyObject *)(object))
"""
# Cython's indentation can drift, so a function also ends where the next one is declared.
C_FUNCTION = re.compile(
    r"^ *static (?P<type>[^(\n=]*)\b(?P<name>\w+)\([^;{]*\)\s*(#endif\s*)?\{"
    r"(?s:.*?)^(\}|(?= *static [^(\n=]*\())",
    re.MULTILINE,
)
COLD_NAME = re.compile(  # initialization, generators' methods, and error reporting
    "__pyx_pymod_|__Pyx_(modinit|Init|init_|Import|check_|CreateCodeObjects|Coroutine|raise_"
    "|RaiseArgtupleInvalid)|__pyx_+(bisect|find|insert)_code_object"
)
# A match of C_FUNCTION can run on into macro definitions, which optimized functions use too.
EXPANDED_MACRO = re.compile(
    r"(?P<definition># *define(.*\\\n)*.*)"
    r"|\b((__Pyx|Py)_X?(?P<operation>INCREF|DECREF)|(un)?likely)(?=\()"
)
C_LOOP = re.compile(r"\bfor \(_|\bwhile \(1\)")
PYTHON_LOOP = "for (;;)"


def make_hot_name_pattern(library: Library) -> str:
    """Return a pattern of the C names whose glue runs often, or "" if `library` has none.

    These are the functions and classes of the marked modules, and Cython's support functions.
    """
    names = [
        node.name
        for module in library.modules
        for node in module.statements
        if HOT_GLUE_MARKER in module.text and isinstance(node, ast.FunctionDef | ast.ClassDef)
    ]
    return rf"^__Pyx_|\d{library.path.stem}_\d*({'|'.join(names)})(_|$)" if names else ""


def select_attribute(function: re.Match[str], hot_name_pattern: str) -> str:
    """Return the attribute of a generated C function, or "" for full optimization."""
    name, text = function["name"], function[0]
    if COLD_NAME.match(name):
        return "UNOPTIMIZED"
    if "PyObject" not in text or name.startswith("__pyx_f_"):  # which is a @cfunc
        return ""
    is_def_body = name.startswith("__pyx_pf_")
    if is_def_body and C_LOOP.search(text):
        return "LIGHTLY_OPTIMIZED" if name.endswith("__init__") else ""
    if hot_name_pattern and re.search(hot_name_pattern, name):
        return "" if "CYTHON_INLINE" in function["type"] else "LIGHTLY_OPTIMIZED"
    return "LIGHTLY_OPTIMIZED" if is_def_body and PYTHON_LOOP in text else "UNOPTIMIZED"


def replace_macro(macro: re.Match[str]) -> str:
    """Return the replacement of a match of EXPANDED_MACRO in an UNOPTIMIZED function."""
    return f"CALL_{macro['operation']}" if macro["operation"] else macro["definition"] or ""


def lower_glue_optimization(c_source: str, library: Library) -> str:
    pattern = make_hot_name_pattern(library)

    def edit_function(function: re.Match[str]) -> str:
        attribute, text = select_attribute(function, pattern), function[0]
        if attribute == "UNOPTIMIZED":
            text = EXPANDED_MACRO.sub(replace_macro, text)
        return f"{attribute} {text}"

    return ATTRIBUTE_DEFINITIONS + C_FUNCTION.sub(edit_function, c_source)


def restore_type_names(c_source: str, library: Library) -> str:
    """Name each extension type after its module instead of `library`, since pickles store that."""
    for module in library.modules:
        for node in module.statements:
            if isinstance(node, ast.ClassDef):
                c_source = c_source.replace(
                    f'"{library.name}.""{node.name}"', f'"{module.name}.{node.name}"'
                )
    return c_source
