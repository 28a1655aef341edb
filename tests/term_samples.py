"""Sample text for the tests of term extraction."""

from forked import invoke_text
from helpers import CORPUS

TEMPLATES = (
    "我们用{}做实验。 {}很有意思。 他研究{}已经多年。 关于{}，还有问题。 请看{}和图表。".split()
)
TEXT = CORPUS.replace(" ", "") + "".join(
    template.format(term) + "\n"
    for term in ["神经网络", "锚框", "神经网络", "鲲饺"]
    for template in TEMPLATES
)


def extract_terms(options="", text=TEXT):
    """Return the fields of each output line of hmm-terms."""
    output = invoke_text(f"hmm-terms {options}", text)
    return [tuple(line.split("\t")) for line in output.splitlines()]
