"""A module with the line `# build: avx2` is imported from avx2/ if the processor supports AVX2."""

import platform
import sys
from pathlib import Path

import pytest
from helpers import ROOT_DIRECTORY, run_text

PRINT_MODULE_PATHS = """
import sys
from importlib import import_module

for name in sys.argv[1:]:
    print(import_module(name).__file__)
"""


def has_avx2():
    """Ask the operating system, so that the test also checks the package's own detection."""
    if platform.machine() != "x86_64":
        return False
    if sys.platform != "linux":
        pytest.skip("the processor's features are read from /proc/cpuinfo")
    return {"avx2", "bmi1", "bmi2"} <= set(Path("/proc/cpuinfo").read_text().split())


@pytest.mark.parametrize("portable", ["", "1"], ids=["default", "portable"])
def test_marked_modules_are_loaded_from_expected_directory(portable):
    module_names = [
        ".".join(path.relative_to(ROOT_DIRECTORY).with_suffix("").parts)
        for path in (ROOT_DIRECTORY / "hmmtools").rglob("*.py")
        if "# build: avx2" in path.read_text("utf-8").splitlines()
    ]
    assert module_names
    expects_avx2 = not portable and has_avx2()
    command = f"{sys.executable} - {' '.join(module_names)}"
    paths = run_text(command, PRINT_MODULE_PATHS, HMMTOOLS_PORTABLE=portable).splitlines()
    for name, path in zip(module_names, map(Path, paths), strict=True):
        expected_directory = "avx2" if expects_avx2 else "compiled"
        assert (path.parent.name, path.suffix) == (expected_directory, ".so"), name
