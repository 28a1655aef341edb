"""A synthetic corpus with entities of three types, and converters between its formats."""

import json
import random

PREFIXES = "阿莫 头孢 奥美 左氧 罗红 克拉 地塞 泼尼 氯雷 西替 甲硝 诺氟".split()
SUFFIXES = "西林 沙星 霉素 拉唑 米松 他定".split()
SYMPTOMS = "头痛 咳嗽 发烧 胃酸 过敏 失眠 腹泻 咽痛".split()
DEVICES = ["Omron HEM 7121", "Yuwell YE 660", "AccuChek Guide", "Braun IRT 6520"]
TEMPLATES = [
    "患者{SYMPTOM}三天，服用{DRUG}后好转。",
    "{DRUG}和{DRUG}不能同时使用。",
    "医生用{device type}测量以后开了{DRUG}。",
    "王小明昨天在北京买了{device type}，没有{SYMPTOM}。",
    "{SYMPTOM}{SYMPTOM}的时候要多喝水。",
    "今天天气很好，我们去公园散步。",
]


def generate_entity_records(seed, count):
    rng, records = random.Random(seed), []
    for _ in range(count):
        text, entities = "", []
        for index, part in enumerate(rng.choice(TEMPLATES).replace("}", "{").split("{")):
            if index % 2:
                drug = rng.choice(PREFIXES) + rng.choice(SUFFIXES)
                choices = {"DRUG": [drug], "SYMPTOM": SYMPTOMS, "device type": DEVICES}[part]
                surface = rng.choice(choices)
                entities.append([len(text), len(text) + len(surface), part])
            text += surface if index % 2 else part
        records.append({"text": text, "entities": entities})
    return records


def format_json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def parse_json_lines(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


def join_texts(records):
    return "".join(record["text"] + "\n" for record in records)


def encode_labels(record, letters="BIES"):
    """Return a label for each character. `letters` are for first, inner, last and only."""
    labels = ["O"] * len(record["text"])
    for start, end, entity_type in record["entities"]:
        positions = [0, *[1] * (end - start - 2), 2] if end - start > 1 else [3]
        labels[start:end] = [f"{letters[position]}-{entity_type}" for position in positions]
    return labels


def format_columns(records, letters="BIIB"):
    sentences = (zip(x["text"], encode_labels(x, letters), strict=True) for x in records)
    return "".join("".join(f"{c}\t{label}\n" for c, label in rows) + "\n" for rows in sentences)
