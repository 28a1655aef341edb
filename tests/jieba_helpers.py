"""Runs scripts in which `import jieba` imports hmmtools.jieba."""

import sys

from helpers import run_command, write_file

INSTALL_CODE = "import hmmtools.jieba; hmmtools.jieba.install()\n"
IMPORT_CODE = """import inspect, pickle, random, sys
import jieba, jieba.analyse, jieba.posseg as posseg
"""
REVIEW = "王小明说房间很干净，早餐也丰盛。房间的空调太吵，早餐的咖啡很香，他很喜欢这个房间。"


def run_script(code, python_options=""):
    """Run `code` in a new interpreter after `install()`, and return its standard output."""
    write_file("script.py", INSTALL_CODE + code)
    result = run_command(f"{sys.executable} {python_options} script.py", PYTHONUTF8="1")
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout.decode()
