"""The teacher model: bert-base-chinese, fine-tuned to label each character for several tasks.

Usage:

    teacher.py train BERT EXAMPLES CHECKPOINT
    teacher.py label BERT CHECKPOINT TEXT LABELS

BERT is a model's name or directory. A line of EXAMPLES is a JSON array: a text, and a map from
tasks to labels. The tasks are word boundaries, parts of speech, and the named entities of each
annotation standard. Only characters other than spaces have labels and offsets.

LABELS is a NumPy archive with a boundary probability and a tag for each character of TEXT, and with
each candidate entity's probability under each standard. An interrupted training resumes from
CHECKPOINT. Both commands use a GPU if there is one. This script imports nothing from hmmtools, so
that it can run on another machine.
"""

import json
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy
import torch
from transformers import AutoTokenizer, BertModel

STANDARDS = "gsdsimp", "aishell", "cmner", "lac", "spacy"
ENTITY_TYPE_COUNT = 3
ENTITY_LABEL_COUNT = 1 + 4 * ENTITY_TYPE_COUNT  # outside; then B, M, E and S for each type
LABEL_COUNTS = {"boundaries": 2, "tags": 32, **dict.fromkeys(STANDARDS, ENTITY_LABEL_COUNT)}
NO_LABEL = -100
FIRST_LABEL_CODE = ord("A")  # EXAMPLES has each sequence of labels as a string

LEARNING_RATE = 8e-5
WARM_UP_FRACTION = 0.05
TRAINING_BATCH_SIZE, LABELING_BATCH_SIZE = 8192, 32768  # characters
CHECKPOINT_INTERVAL = 500  # batches
PROBABILITY_LEVELS = 15  # a probability is stored as an integer up to this
MAX_ENTITY_LENGTH = 32
MIN_CANDIDATE_PROBABILITY = 0.15  # under the standard that gives the highest

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MISSING_PUNCTUATION = str.maketrans("“”‘’—…", "\"\"''-.")  # BERT's vocabulary lacks these


class Teacher(torch.nn.Module):
    """BERT with an output layer for each task. The entity tasks also share one."""

    def __init__(self, bert_name: str) -> None:
        super().__init__()
        tokenizer = AutoTokenizer.from_pretrained(bert_name)
        self.special_ids = tokenizer.cls_token_id, tokenizer.sep_token_id
        self.token_ids = numpy.full(sys.maxunicode + 1, tokenizer.unk_token_id)
        for token, token_id in tokenizer.get_vocab().items():
            if len(token) == 1:
                self.token_ids[ord(token)] = token_id
        self.token_ids[ord("A") : ord("Z") + 1] = self.token_ids[ord("a") : ord("z") + 1]
        self.bert = BertModel.from_pretrained(bert_name, add_pooling_layer=False).float()
        width = self.bert.config.hidden_size
        self.shared_entity_layer = torch.nn.Linear(width, ENTITY_LABEL_COUNT)
        self.layers = torch.nn.ModuleDict(
            {task: torch.nn.Linear(width, count) for task, count in LABEL_COUNTS.items()}
        )
        # Added to a character's embedding, by whether it follows a space and is a capital.
        self.form_embeddings = torch.nn.Embedding.from_pretrained(torch.zeros(4, width), False)

    def encode_texts(self, texts: list[str]) -> Any:
        """Return the token ids and the form ids, each by text and position."""
        lengths = list(map(count_characters, texts))
        ids = numpy.zeros((2, len(texts), max(lengths) + 2), numpy.int64)
        for row, (text, length) in enumerate(zip(texts, lengths, strict=True)):
            codes = numpy.frombuffer(text.translate(MISSING_PUNCTUATION).encode("utf-32-le"), "u4")
            is_space, is_capital = codes == ord(" "), (codes >= ord("A")) & (codes <= ord("Z"))
            ids[0, row, [0, length + 1]] = self.special_ids
            ids[0, row, 1 : length + 1] = self.token_ids[codes[~is_space]]
            ids[1, row, 1 : length + 1] = (numpy.roll(is_space, 1) + 2 * is_capital)[~is_space]
        return torch.from_numpy(ids).to(DEVICE)

    def forward(self, texts: list[str]) -> dict[str, Any]:
        """Return each task's log probabilities, by text, character and label."""
        token_ids, form_ids = self.encode_texts(texts)
        inputs = self.bert.get_input_embeddings()(token_ids) + self.form_embeddings(form_ids)
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            outputs = self.bert(inputs_embeds=inputs, attention_mask=token_ids != 0)
        vectors = outputs.last_hidden_state[:, 1:-1].float()
        shared_scores = self.shared_entity_layer(vectors)
        return {
            task: (layer(vectors) + (shared_scores if task in STANDARDS else 0)).log_softmax(-1)
            for task, layer in self.layers.items()
        }


def count_characters(text: str) -> int:
    return len(text) - text.count(" ")


def make_batches(texts: list[str], size: int) -> Iterator[list[int]]:
    """Yield batches of about `size` characters, as the indexes of texts of similar length."""
    batch: list[int] = []
    for index in sorted(range(len(texts)), key=lambda index: len(texts[index])):
        if len(batch) * (len(texts[index]) + 2) > size:
            yield batch
            batch = []
        batch.append(index)
    yield batch


def compute_loss(teacher: Teacher, examples: list[tuple[str, dict[str, str]]]) -> Any:
    loss = 0
    for task, scores in teacher([text for text, _ in examples]).items():
        labels = numpy.full(scores.shape[:2], NO_LABEL)
        for row, (_, labels_by_task) in enumerate(examples):
            if codes := labels_by_task.get(task):
                labels[row, : len(codes)] = (
                    numpy.frombuffer(codes.encode(), "u1") - FIRST_LABEL_CODE
                )
        targets = torch.from_numpy(labels).to(DEVICE).flatten()
        loss += torch.nn.functional.nll_loss(scores.flatten(0, 1), targets, reduction="sum")
    return loss / TRAINING_BATCH_SIZE


def train_teacher(teacher: Teacher, examples_path: str, checkpoint_path: str) -> None:
    """Make one pass over the examples, which repeat as often as they are to be seen."""
    with open(examples_path, encoding="utf-8") as file:
        examples = list(map(json.loads, file))
    rng = random.Random(1)
    rng.shuffle(examples)
    batches = list(make_batches([text for text, _ in examples], TRAINING_BATCH_SIZE))
    rng.shuffle(batches)
    optimizer = torch.optim.AdamW(teacher.parameters(), fused=True)
    partial_path, start = Path(checkpoint_path + ".partial"), 0
    if partial_path.exists():
        start, weights, optimizer_state = torch.load(partial_path, DEVICE)
        teacher.load_state_dict(weights)
        optimizer.load_state_dict(optimizer_state)
    teacher.train()
    for step in range(start + 1, len(batches) + 1):
        progress = step / (len(batches) + 1)
        rate = LEARNING_RATE * min(progress / WARM_UP_FRACTION, 1 - progress)
        optimizer.param_groups[0]["lr"] = rate
        loss = compute_loss(teacher, [examples[index] for index in batches[step - 1]])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(teacher.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        if step % CHECKPOINT_INTERVAL == 0:
            torch.save([step, teacher.state_dict(), optimizer.state_dict()], f"{partial_path}.new")
            Path(f"{partial_path}.new").replace(partial_path)
            print(f"batch {step} of {len(batches)}: loss {loss.item():.3f}", file=sys.stderr)
    torch.save(teacher.state_dict(), checkpoint_path)
    partial_path.unlink(missing_ok=True)


def compute_entity_probabilities(scores: Any) -> Any:
    """Return probabilities by text, start, length - 1, type and standard.

    `scores` are log probabilities by text, character, label and standard.
    """
    begin, middle, end, single = scores[:, :, 1:].unflatten(2, (ENTITY_TYPE_COUNT, 4)).unbind(3)
    by_length, prefix = [single], begin
    for distance in range(1, MAX_ENTITY_LENGTH):
        by_length.append(prefix + end.roll(-distance, 1))
        prefix = prefix + middle.roll(-distance, 1)
    return torch.stack(by_length, 2).exp()


def quantize_probabilities(probabilities: Any) -> Any:
    return (PROBABILITY_LEVELS * probabilities).round().byte().cpu().numpy()


def label_text(teacher: Teacher, text_path: str, labels_path: str) -> None:
    texts = Path(text_path).read_text("utf-8").split("\n")[:-1]
    lengths = numpy.array(list(map(count_characters, texts)))
    offsets = lengths.cumsum() - lengths
    boundaries, tags = numpy.zeros((2, lengths.sum()), numpy.uint8)
    candidates = []
    for batch in make_batches(texts, LABELING_BATCH_SIZE):
        scores = teacher([texts[index] for index in batch])
        columns = numpy.arange(lengths[batch].max())
        is_character = columns < lengths[batch, None]
        positions = (offsets[batch, None] + columns)[is_character]
        boundaries[positions] = quantize_probabilities(scores["boundaries"][..., 1].exp())[
            is_character
        ]
        tags[positions] = scores["tags"].argmax(-1).cpu().numpy()[is_character]
        entity_scores = torch.stack([scores[standard] for standard in STANDARDS], -1)
        probabilities = compute_entity_probabilities(entity_scores)
        is_candidate = probabilities.amax(-1) > MIN_CANDIDATE_PROBABILITY
        rows, starts, distances, types = is_candidate.nonzero().T.cpu().numpy()
        levels = quantize_probabilities(probabilities[is_candidate])
        table = numpy.column_stack([offsets[batch][rows] + starts, distances + 1, types, levels])
        candidates.append(table[starts + distances < lengths[batch][rows]])
    table = numpy.concatenate(candidates)
    starts, *fields = table[table[:, 0].argsort(stable=True)].T
    numpy.savez_compressed(
        labels_path,
        boundaries=boundaries,  # the probability that a word ends with the character
        tags=tags,
        entity_gaps=numpy.diff(starts, prepend=0).astype(numpy.uint32),  # between starts
        entities=numpy.array(fields, numpy.uint8),  # rows: lengths, types, and each standard
    )


def main() -> None:
    command, bert_name, *paths = sys.argv[1:]
    torch.manual_seed(1)
    teacher = Teacher(bert_name).to(DEVICE)
    if command == "train":
        train_teacher(teacher, *paths)
    else:
        teacher.load_state_dict(torch.load(paths[0], DEVICE))
        with torch.inference_mode():
            label_text(teacher.eval(), *paths[1:])


if __name__ == "__main__":
    main()
