"""The package has the layers that hmmtools/README.md describes."""

import ast
import re

from forked import invoke_text
from helpers import COMMANDS, ROOT_DIRECTORY

LAYERS = """
    build recipe cli jieba integrations.spacy segmenter integrations ner terms evaluation training
    segmentation tagging decoder model hmm formats io native compiled errors
""".split()
PACKAGE_DIRECTORY = ROOT_DIRECTORY / "hmmtools"


def get_depth(module_name):
    matches = (i for i, layer in enumerate(LAYERS) if f"{module_name}.".startswith(f"{layer}."))
    return next(matches, None)


def test_imports_point_to_lower_layers():
    paths = [*PACKAGE_DIRECTORY.rglob("*.py"), *PACKAGE_DIRECTORY.rglob("*.pxd")]
    assert len(paths) > 100
    for path in paths:
        depth = get_depth(".".join(path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts))
        pattern = r"from (?:cython\.cimports\.)?hmmtools\.([\w.]+) c?import"
        for name in re.findall(pattern, path.read_text("utf-8")):
            assert get_depth(name) >= (depth or 0), f"{path} imports {name}"


def test_only_the_commands_name_flags():
    """The library names Python parameters, which `errors.format_parameter` converts to flags."""
    help_text = "".join(invoke_text(f"{command} --help") for command in COMMANDS)
    short_flags = "".join(set(re.findall(r"(?m)^ +-([A-Za-z])\b", help_text)))
    assert set("Sdjmu") <= set(short_flags)
    flag_pattern = re.compile(rf"(?<![\w-])--[a-z][\w-]*|(?<![^\s`'(])-[{short_flags}]\b")
    violations = [
        f"{path.relative_to(ROOT_DIRECTORY)}:{node.lineno}: {flag}"
        for path in PACKAGE_DIRECTORY.rglob("*.py")
        if path.relative_to(PACKAGE_DIRECTORY).parts[0] not in ("cli", "recipe", "build")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for flag in flag_pattern.findall(node.value)
    ]
    assert not violations, "\n".join(violations)
