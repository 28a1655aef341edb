"""--field with a dotted path."""

import json
import random

import pytest
from forked import invoke_expecting_error, invoke_text

COMMAND = "hmm-cut -m frozen.bin --field"
TEXT, SEGMENTED = "学习,中文", "学习 , 中文"


@pytest.mark.parametrize(
    ("key", "template"),  # X is a selected string, and O any other
    [
        ("meta.title", '{"title":"O", "meta" : {"n":1.10,"title":"X" ,"x":{"title":"O"}} }'),
        ("m.c", '{"m":[{"c":"X","r":"O"}, {"c":null},"O",7,[ {"c":["X",["X"]]} ],{},[]]}'),
        ("a", '{"a":[ "X" , null,"X"]}'),
        ("文.本", '{"\\u6587":{"\\u672c":"X"}}'),
        ("文.本", '{"文":{"本":"O"},"\\u6587.本":"X"}'),
        ("a.b", '{"a.b":"X","a":{"b":5}}\n{"a":{"b":"X"}}\n{"a":{"b":"O"},"a.b":null}'),
        ("a.b --field a.c.d", '{"a":{"c":{"d":"X"},"b":"X","c.d":"O"}}'),
    ],
)
def test_only_the_strings_on_the_path_change(key, template):
    template = template.replace("O", TEXT) + "\n"
    actual = invoke_text(f"{COMMAND} {key}", template.replace("X", TEXT))
    assert actual == template.replace("X", SEGMENTED)


def generate_value(rng, path):
    """Return a random value, and the same value with the strings at `path` segmented."""
    if rng.random() < 0.3:
        pairs = [generate_value(rng, path) for _ in range(rng.randrange(3))]
        return [value for value, _ in pairs], [expected for _, expected in pairs]
    if not path:
        return rng.choice([(TEXT, SEGMENTED), (None, None)])
    value, expected = generate_value(rng, path[1:])
    return {"x": TEXT, path[0]: value}, {"x": TEXT, path[0]: expected}


def test_random_records():
    rng = random.Random(47)
    pairs = [generate_value(rng, "bc") for _ in range(2000)]
    records, expected = (
        "".join(json.dumps({"a": value}, ensure_ascii=False) + "\n" for value in values)
        for values in zip(*pairs, strict=True)
    )
    assert invoke_text(f"{COMMAND} a.b.c", records) == expected


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ('{"a":{"b":[1]}}', "'a.b' is no string"),
        ('{"a":{"c":"好"}}', "no record has the key 'a.b'"),
        *((record, "not a JSON object") for record in ['{"a":[1,]}', '{"a":[', '{"a":{"b":"好"]}']),
        ('{"a":' + "[" * 201 + "]" * 201 + "}", "nested too deeply"),
    ],
)
def test_invalid_record_is_rejected(record, cause):
    assert cause in invoke_expecting_error(f"{COMMAND} a.b", record)
