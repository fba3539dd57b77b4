"""Two toy languages with data for every type of task, and tiny models of the Hub's families."""

import json
import random

import pyarrow.parquet as pq
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

WORDS = {
    "O": ["the", "cat", "sees", "under", "window", "slowly", "and", "green"],
    "PER": ["maria", "jon"],
    "LOC": ["oslo", "lima"],
}
LONGEST_INPUT = 32
FAMILIES = ["bert", "distilbert", "roberta", "xlm-roberta", "gpt2", "gpt_neox"]
SIZES = {"train": 120, "dev": 12, "test": 24}


def spelt(words, language):
    return [word if language == "l1" else f"{word[::-1]}é" for word in words]


def filler(rng, fewest, most):
    return rng.choices(WORDS["O"], k=rng.randint(fewest, most))


def tagged(rng, language):
    words, kind = filler(rng, 4, 6), rng.choice(["PER", "LOC"])
    labels, place = ["O"] * len(words), rng.randrange(len(words))
    words[place:place] = WORDS[kind]
    labels[place:place] = [f"B-{kind}", f"I-{kind}"]
    return {"words": spelt(words, language), "label": labels}


def tree(rng, language):
    """Every word hangs on the name."""
    words = filler(rng, 4, 6)
    root = rng.randrange(len(words))
    words[root] = "maria"
    heads = [0 if index == root else root + 1 for index in range(len(words))]
    labels = ["dep" if head else "root" for head in heads]
    return {"words": spelt(words, language), "heads": heads, "label": labels}


def classified(rng, language, fewest=4, names=1):
    """The names at the end decide."""
    kind = rng.choice(["PER", "LOC"])
    words = [*filler(rng, fewest, fewest + 2), *rng.choices(WORDS[kind], k=names)]
    return {"text": " ".join(spelt(words, language)), "label": kind}


def document(rng, language):
    return classified(rng, language, fewest=LONGEST_INPUT, names=3)


def pair(rng, language):
    """The second text decides."""
    first, second = classified(rng, language, 2), classified(rng, language, 2)
    return {"text": first["text"], "text_pair": second["text"], "label": second["label"]}


def _asked(rng, language, words):
    """The answer is the context's one place."""
    answer = rng.choice(WORDS["LOC"])
    words.insert(rng.randint(0, len(words)), answer)
    parts = {"question": filler(rng, 1, 2), "context": words, "answer": [answer]}
    return {field: " ".join(spelt(part, language)) for field, part in parts.items()}


def question(rng, language):
    # A word that stood twice could tie with itself.
    return _asked(rng, language, rng.sample(WORDS["O"], 5))


def long_question(rng, language):
    return _asked(rng, language, filler(rng, LONGEST_INPUT, 2 * LONGEST_INPUT))


def write_rows(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return str(path)


def task(folder, kind, draw, l2=True):
    """A task whose L2 test data is a translation of its L1 test data."""
    parts = [("l1", split) for split in SIZES] + [("l2", "test")] * l2
    data = {}
    for language, split in parts:
        rng = random.Random(split)
        rows = [draw(rng, language) for _ in range(SIZES[split])]
        path = folder / f"{draw.__name__}-{language}-{split}.jsonl"
        data.setdefault(language, {})[split] = write_rows(path, rows)
    # With so few words, the languages' text repeats some of these sentences.
    return {"type": kind, "data": data, "keep_copies": True}


def sentences(language):
    rng = random.Random(0)
    return [" ".join(tagged(rng, language)["words"]) for _ in range(300)]


def study(folder, **sections):
    languages = {}
    for name in ("l1", "l2"):
        (folder / f"{name}.txt").write_text("\n".join(sentences(name)), "utf-8")
        languages[name] = {"text": str(folder / f"{name}.txt")}
    return {"study": "toy", "seeds": [0], "languages": languages, **sections}


def predictions(artifact, condition="model"):
    rows = pq.read_table(artifact / "predictions.parquet").to_pylist()
    return [row for row in rows if (row["split"], row["condition"]) == ("test", condition)]


def score(finished, metric, condition="model", **labels):
    rows = finished.metrics
    rows = rows[(rows.split == "test") & rows.step.isna()]
    for column, value in {"metric": metric, "condition": condition, **labels}.items():
        rows = rows[rows[column] == value]
    assert len(rows) == 1
    return rows.value.iloc[0]


def _byte_pairs(specials):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        vocab_size=305,
        special_tokens=specials,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(sentences("l1"), trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return {"vocab": model["vocab"], "merges": [tuple(merge) for merge in model["merges"]]}


def hub_tokenizer(family):
    """With the family's own layout of special tokens."""
    words = [word for some in WORDS.values() for word in some if word != "slowly"]
    letters = "abcdefghijklmnopqrstuvwxyzé"
    specials = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if family in ("bert", "distilbert"):
        tokens = ["[PAD]", *words, "[UNK]", "[CLS]", "[SEP]", "[MASK]", "slow", "##ly", *letters]
        tokens += [f"##{letter}" for letter in letters]
        kind = transformers.BertTokenizer if family == "bert" else transformers.DistilBertTokenizer
        return kind(vocab={token: index for index, token in enumerate(tokens)})
    if family == "xlm-roberta":
        pieces = [*specials[:4], *(f"▁{w}" for w in words), "▁slow", "▁", *letters, specials[4]]
        return transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    if family == "roberta":
        return transformers.RobertaTokenizer(**_byte_pairs(specials))
    if family == "gpt2":
        return transformers.GPT2Tokenizer(**_byte_pairs(["<|endoftext|>"]))
    return transformers.GPTNeoXTokenizer(**_byte_pairs(["<|endoftext|>", "<|padding|>"]))


def hub_model(family, folder, auto=None, **settings):
    """A random-weight checkpoint as the Hub would have it, by default a language model."""
    tokenizer = hub_tokenizer(family)
    config = {
        "vocab_size": len(tokenizer) + 3,
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "hidden_dim" if family == "distilbert" else "intermediate_size": 32,
        "max_position_embeddings": LONGEST_INPUT + 2 * ("roberta" in family),
        "tie_word_embeddings": family != "gpt_neox",
        "initializer_range": 0.3,
        **{f"{r}_token_id": getattr(tokenizer, f"{r}_token_id") for r in ("pad", "bos", "eos")},
    }
    if auto is None:
        causal = family.startswith(("gpt", "llama"))
        auto = transformers.AutoModelForCausalLM if causal else transformers.AutoModelForMaskedLM
    torch.manual_seed(0)
    model = auto.from_config(transformers.AutoConfig.for_model(family, **config | settings))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return {"pretrained": str(folder), "language": "l1"}
