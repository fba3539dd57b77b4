"""A study that goes through every stage in seconds."""

import random

TRAINING = {"tokens": 1500, "batch_tokens": 256, "evaluations": 1}


def tiny_study():
    grammar = {"generator": "grammar", "sentences": 200, "dev_sentences": 20, "test_sentences": 20}
    sizes = {"train": 40, "dev": 10, "test": 10}
    shape = {"layers": 1, "width": 16, "heads": 2, "max_length": 48}
    return {
        "study": "tiny",
        "seeds": [0],
        "languages": {
            "alpha": {**grammar, "seed": 1, "vocab_size": 200},
            "beta": {**grammar, "seed": 2, "vocab_size": 200},
        },
        "tasks": {
            "pos": {
                "type": "tagging",
                "label": "upos",
                "data": {"alpha": {"generated": sizes}, "beta": {"generated": {"test": 10}}},
            }
        },
        "encoders": {"small": {"language": "alpha", "objective": "masked", **shape, **TRAINING}},
        "embeddings": {
            "graft": {"encoders": ["small"], "language": "beta", "init": "overlap", **TRAINING}
        },
        "finetuning": {"tagger": {"encoders": ["small"], "task": "pos", **TRAINING}},
        "probes": {
            "classes": {"models": ["small"], "tasks": ["pos"], "controls": [], "min_steps": 5}
        },
    }


def pretraining(**settings):
    config = tiny_study() | {"embeddings": {}, "finetuning": {}, "probes": {}}
    config["encoders"]["small"] |= {"evaluations": 3, **settings}
    return config


def write_text(path):
    words = random.Random(0).choices(["uno", "dos", "tres", "cuatro", "cinco"], k=1800)
    path.write_text("".join(" ".join(words[i : i + 6]) + ".\n\n" for i in range(0, 1800, 6)))
