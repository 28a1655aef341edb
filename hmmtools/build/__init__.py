"""Compiles the Cython modules. In a checkout, `python -m hmmtools.build` rebuilds them in place.

Each library is cached in build/cache under a hash of its inputs, so a second installation from the
same checkout compiles only the libraries that changed.
"""

import gc
import hashlib
import os
import shutil
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from functools import cache
from pathlib import Path

import Cython
from Cython.Compiler.Main import compile as run_cython
from setuptools import Extension
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist
from setuptools.errors import CompileError

from hmmtools.build.glue import lower_glue_optimization, restore_type_names
from hmmtools.build.libraries import (
    LIBRARY_PACKAGE,
    PACKAGE_DIRECTORY,
    Library,
    find_dependencies,
    find_libraries,
    write_source_tree,
)

CACHE_DIRECTORY = Path("build", "cache")
SOURCE_TREE = Path("build", "c")
SCRIPT_PATHS = sorted(Path(__file__).absolute().parent.glob("*.py"))

DIRECTIVES = {
    "infer_types": True,
    "cdivision": True,
    "freethreading_compatible": True,
    "embedsignature": True,
    "embedsignature.format": "clinic",  # for inspect.signature
    # The others leave out C code for features that no module uses.
    "binding": False,
    "auto_pickle": False,
    "emit_code_comments": False,
    "optimize.unpack_method_calls": False,
}
FLAGS = [
    *["-O3", "-fno-math-errno", "-g0", "-pipe", "-Wno-all", "-Wno-sign-compare"],
    *["-fomit-frame-pointer", "-fno-plt"],  # Python's own flags keep the frame pointer
    "--param=ggc-min-heapsize=524288",  # KiB; GCC then seldom collects garbage
    "-ffp-contract=off",  # no fused multiply-adds, so that x86-64 and Arm round alike
    "-Werror=implicit-function-declaration",  # or an old compiler fails only at run time
    *["-DCYTHON_USE_PYLONG_INTERNALS=0", "-DCYTHON_FAST_THREAD_STATE=0"],  # shorter support code
    *["-DCYTHON_USE_DICT_VERSIONS=0", "-DCYTHON_UNPACK_METHODS=0", "-DCYTHON_COMPRESS_STRINGS=0"],
]
# GCC's default limit leaves the stages of Viterbi's inner loop as calls. Clang ignores this.
SIMD_FLAGS = ["--param=max-inline-insns-single=500"]
AVX2_FLAGS = ["-mavx2", "-mbmi", "-mbmi2"]  # has_avx2 in native/types.pxd tests for these

PRECOMPILED_HEADER = """
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif
"""


class LibraryExtension(Extension):
    """One build of a library. The AVX2 build goes into the subdirectory avx2."""

    def __init__(self, library: Library, is_avx2: bool) -> None:
        name = f"{LIBRARY_PACKAGE}.avx2.{library.path.stem}" if is_avx2 else library.name
        super().__init__(name, [str(module.path) for module in library.modules])
        self.library = library
        self.flags = (*FLAGS, *SIMD_FLAGS * library.has_avx2_build, *AVX2_FLAGS * is_avx2)

    __hash__ = object.__hash__  # the base class defines __eq__


def hash_inputs(library: Library) -> str:
    """Hash the sources, their .pxd files, these scripts, the compiler's options and versions."""
    variables = [os.environ.get(name) for name in ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS")]
    versions = Cython.__version__, sysconfig.get_config_var("py_version")
    paths = [*SCRIPT_PATHS, *find_dependencies(library)]
    contents = sorted(path.read_bytes() for path in paths)
    return hashlib.sha256(repr([variables, versions, contents]).encode()).hexdigest()[:16]


def translate_to_c(library: Library) -> Path:
    """Run Cython on `library`, and return the path of the C file."""
    gc.disable()  # collections would take a sixth of Cython's time, and free little
    try:
        result = run_cython(str(library.path), compiler_directives=DIRECTIVES, include_path=["."])
    finally:
        gc.freeze()
        gc.enable()
    if result.num_errors:
        raise CompileError(f"Cython could not translate {library.name}")
    path = library.path.with_suffix(".c")
    c_source = lower_glue_optimization(path.read_text("utf-8"), library)
    path.write_text(restore_type_names(c_source, library), "utf-8")
    return path


class BuildExtensions(build_ext):
    """Builds an extension of each library, and a second one of those marked for AVX2."""

    def finalize_options(self) -> None:
        libraries = find_libraries()
        extensions = [LibraryExtension(library, is_avx2=False) for library in libraries]
        if sysconfig.get_platform().endswith("x86_64"):
            extensions += [LibraryExtension(x, is_avx2=True) for x in libraries if x.has_avx2_build]
        self.compiled_libraries, self.distribution.ext_modules = libraries, extensions
        super().finalize_options()

    def run(self) -> None:
        is_in_place = self.inplace or self.editable_mode
        package_directory = Path("" if is_in_place else self.build_lib, PACKAGE_DIRECTORY)
        for path in package_directory.rglob("*.so"):  # a stale one could still be imported
            path.unlink()
        (package_directory / "compiled/avx2").mkdir(parents=True, exist_ok=True)
        super().run()
        index = "".join(
            f"{module.name} {library.name}\n"
            for library in self.compiled_libraries
            for module in library.modules
        )
        (package_directory / "compiled/index.txt").write_text(index, "utf-8")

    def build_extensions(self) -> None:
        write_source_tree(self.compiled_libraries, SOURCE_TREE)
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        cache_directory = CACHE_DIRECTORY.absolute()
        with chdir(SOURCE_TREE):  # so that Cython reports the paths that the checkout has
            cache_paths = {x: cache_directory / self._get_cache_name(x) for x in self.extensions}
            self._compile({x: path for x, path in cache_paths.items() if not path.exists()})
        for extension, cache_path in cache_paths.items():
            output_path = Path(self.get_ext_fullpath(extension.name))
            output_path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(cache_path, output_path)

    def _get_cache_name(self, extension: LibraryExtension) -> str:
        file_name = self.get_ext_filename(extension.name).replace(os.sep, ".")
        return f"{hash_inputs(extension.library)}.{file_name}"

    def _compile(self, output_paths: dict[LibraryExtension, Path]) -> None:
        """Run Cython in this thread, the largest library first, and the C compiler in others."""
        precompile_header = cache(self._precompile_header)
        c_paths: dict[str, Path] = {}
        futures = []
        with ThreadPoolExecutor(os.process_cpu_count()) as pool:
            for extension in sorted(output_paths, key=lambda x: -len(x.sources)):
                library = extension.library
                if library.name not in c_paths:
                    c_paths[library.name] = translate_to_c(library)
                flags = [*extension.flags, "-include", str(precompile_header(extension.flags))]
                arguments = c_paths[library.name], flags, output_paths[extension]
                futures.append(pool.submit(self._compile_c_file, *arguments))
        for future in futures:
            future.result()

    def _compile_c_file(self, c_path: Path, flags: list[str], output_path: Path) -> None:
        objects = self.compiler.compile([str(c_path)], output_path.name, extra_postargs=flags)
        partial_path = output_path.with_suffix(f".{os.getpid()}")
        self.compiler.link_shared_object(objects, str(partial_path))
        partial_path.replace(output_path)

    def _precompile_header(self, flags: tuple[str, ...]) -> Path:
        """Write and precompile the header that every library includes, and return its path."""
        path = Path(f"prelude_{hashlib.sha256(repr(flags).encode()).hexdigest()[:16]}.h")
        path.write_text(PRECOMPILED_HEADER, "utf-8")
        includes = [f"-I{include}" for include in self.compiler.include_dirs]
        operands = ["-x", "c-header", str(path), "-o", f"{path}.gch"]
        self.compiler.spawn([*self.compiler.compiler_so, *includes, *flags, *operands])
        return path


class SourceDistribution(sdist):
    """An sdist from which the modules can be compiled and the tests run."""

    def make_distribution(self) -> None:
        self.filelist.prune("build")
        self.filelist.include("hmmtools/README.md")
        self.filelist.recursive_include("hmmtools", "*.pxd")
        self.filelist.graft("hmmtools/recipe")
        self.filelist.graft("tests")
        self.filelist.graft("man")
        self.filelist.global_exclude("*.pyc")
        super().make_distribution()
