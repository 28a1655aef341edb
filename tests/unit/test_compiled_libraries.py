"""The compiled modules of a package are built into one library, and keep their own identity."""

import pickle
import traceback
from pathlib import Path

import pytest
from helpers import ROOT_DIRECTORY

from hmmtools.build import libraries
from hmmtools.build.glue import lower_glue_optimization
from hmmtools.jieba._pair import Pair, make_pairs

HEADER = "from cython import cfunc\n"


def write_package(**texts):
    """Write the files of the package hmmtools.sample, and return its libraries."""
    Path("hmmtools/sample").mkdir(parents=True)
    for stem, text in texts.items():
        path = Path("hmmtools/sample", stem.replace("_pxd", ".pxd"))
        if path.suffix:
            path.write_text(text)
        else:
            path.with_suffix(".py").write_text(HEADER + text)
    return libraries.find_libraries()


@pytest.mark.parametrize(
    "definition",
    [
        "LIMIT = 2",
        "OTHER, LIMIT = 1, 2",
        "def LIMIT(): pass",
        "class LIMIT: pass",
        "import os as LIMIT",
        "from cython.cimports.hmmtools.other.types import LIMIT",
        "if True: LIMIT: int = 2",
    ],
)
def test_name_collision_error_names_both_lines(definition):
    found = write_package(_a="LIMIT = 1\n", _b=f"\n{definition}\n")
    message = r"hmmtools/sample/_b.py:3: .* LIMIT .* hmmtools/sample/_a.py:2"
    with pytest.raises(libraries.CompileError, match=message):
        libraries.write_source_tree(found, Path("tree"))


def test_shadowed_builtin_is_collision():
    with pytest.raises(libraries.CompileError, match=r"_a.py:2: .* filter .* builtins"):
        libraries.write_source_tree(write_package(_a="def filter(): pass\n"), Path("tree"))


def test_rewritten_modules_keep_line_numbers_and_follow_their_imports():
    found = write_package(
        _a="from hmmtools.sample._b import (\n    B,\n)\nA = [i for i in B]\n",
        _b="from cython.cimports.hmmtools.sample._c import f\nB = [i for i in f()]\n",
        _c="# build: avx2\nA = 1\n",
    )
    libraries.write_source_tree(found, Path("tree"))
    assert [[module.path.stem for module in x.modules] for x in found] == [["_b", "_a"], ["_c"]]
    assert Path("tree/hmmtools/sample/_a.py").read_text() == HEADER + "\n\n\nA = [i for i in B]\n"
    assert "compiled.sample_simd import f" in Path("tree/hmmtools/sample/_b.py").read_text()


def test_dependencies_include_indirect_pxd_files(monkeypatch):
    found = write_package(
        _a="from cython.cimports.hmmtools.sample.direct import X\n",
        direct_pxd="from hmmtools.sample.indirect cimport Y\n",
        indirect_pxd="",
        unused_pxd="",
    )
    libraries.write_source_tree(found, Path("tree"))
    monkeypatch.chdir("tree")
    names = {path.name for path in libraries.find_dependencies(found[0])}
    assert names == {"sample.pyx", "sample.pxd", "_a.py", "direct.pxd", "indirect.pxd"}


@pytest.mark.parametrize("indent", ["", "  "])
def test_only_glue_loses_optimization(indent):
    (library,) = write_package(_a="# build: optimize glue\nclass Hot: pass\n", _b="")
    functions = [
        ("UNOPTIMIZED", "__pyx_pf_6sample_4Cold_get", ""),
        ("", "__pyx_pf_6sample_4Cold_sum", "for (__pyx_t_1 = 0;;) {}"),
        ("LIGHTLY_OPTIMIZED", "__pyx_pf_6sample_4Cold_join", "for (;;) {}"),
        ("LIGHTLY_OPTIMIZED", "__pyx_pf_6sample_3Hot_get", ""),
        ("", "__pyx_f_6sample_add", ""),
    ]
    c_source = "".join(
        f"{indent}static int {name}(PyObject *self) {{\n  {body}\n{indent}}}\n"
        for _, name, body in functions
    )
    result = lower_glue_optimization(c_source + "static int last(void);\n", library)
    for attribute, name, _ in functions:
        assert f"\n{attribute} {indent}static int {name}(" in result


def test_only_unoptimized_glue_calls_functions_to_count_references():
    (library,) = write_package(_a="")
    body = "(PyObject *x) {\n  if (unlikely(x)) __Pyx_XDECREF(x); Py_INCREF(x);\n"
    macro = "#define RELEASE(x) \\\n  Py_DECREF(x)\n}\n"
    c_source = f"static int __pyx_pf_get{body}{macro}static int __pyx_f_get{body}}}\n"
    result = lower_glue_optimization(c_source, library)
    assert f"if ((x)) CALL_DECREF(x); CALL_INCREF(x);\n{macro}" in result
    assert f"__pyx_f_get{body}" in result


def test_pickle_names_module_instead_of_library():
    data = pickle.dumps(Pair("好", "a"))
    assert b"hmmtools.jieba._pair" in data
    assert pickle.loads(data) == Pair("好", "a")


def test_traceback_names_original_file_and_line():
    with pytest.raises(KeyError) as error:
        make_pairs([("好", "a")], {"a": {}})
    frame = traceback.extract_tb(error.tb)[-1]
    lines = (ROOT_DIRECTORY / frame.filename).read_text("utf-8").splitlines()
    assert frame.filename == "hmmtools/jieba/_pair.py"
    assert 'flags[""]' in lines[frame.lineno - 1]
