"""Sister `grammar` languages, and tiny models that are fine-tuned on them."""

from safetensors.torch import load_file

from lexgraft.config.generators import Grammar
from lexgraft.corpora.generators.grammar import dictionary
from running import run_study

FAMILY = {"generator": "grammar", "vocab_size": 200, "sentences": 1500, "shared": 0}
LANGUAGES = {"a": FAMILY | {"seed": 1}, "b": FAMILY | {"seed": 2, "verb": "final"}}
SHAPE = {"objective": "masked", "layers": 2, "width": 32}
JOINT = SHAPE | {"language": ["a", "b"], "tokens": 10_000, "batch_tokens": 512, "evaluations": 1}
QUICK = {"tokens": 8000, "batch_tokens": 256, "learning_rate": 5e-3, "evaluations": 1}
QUICK |= {"encoders": ["joint"], "task": "pos", "noise": 0, "dropout": 0}
BOTH = {"language": ["a", "b"]}


def generated(kind, b_train=45, **settings):
    sizes = {"a": {"train": 180}, "b": {"train": b_train}}
    data = {name: {"generated": size | {"dev": 20, "test": 40}} for name, size in sizes.items()}
    return {"type": kind, "data": data, **settings}


def config(finetuning, **sections):
    tasks = {
        "pos": generated("tagging", label="upos"),
        "roles": generated("tagging", label="deprel"),
        "topics": generated("classification", b_train=180),
        "trees": generated("parsing"),
        "same": generated("retrieval"),
    }
    return {
        "study": "sisters",
        "seeds": [0],
        "languages": LANGUAGES,
        "tasks": tasks,
        "encoders": {"joint": JOINT},
        "finetuning": {name: QUICK | entry for name, entry in finetuning.items()},
        **sections,
    }


def word_pairs():
    return dictionary(*(Grammar(**LANGUAGES[name]) for name in "ab"))


class Lab:
    """Runs entries on demand. All share one store, so that equal jobs run once."""

    def __init__(self, folder):
        self.folder = folder
        self.word_list = str(folder / "a-b.tsv")
        (folder / "a-b.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in word_pairs().items()))

    def __call__(self, sections=None, **entry):
        return Tuned(run_study(config({"tuned": entry}, **sections or {}), self.folder))


class Tuned:
    def __init__(self, study):
        self.study = study
        self.folder = study.artifact("finetune", "finetune")

    def value(self, metric, **labels):
        rows = self.study.metrics
        rows = rows[rows.step.isna() & rows.finetuning.notna()]
        for column, value in {"metric": metric, "condition": "model", **labels}.items():
            rows = rows[rows[column] == value]
        assert len(rows) == 1, rows
        return rows.value.iloc[0]

    def accuracy(self, language, **labels):
        return self.value("accuracy", language=language, split="test", **labels)

    def supervision(self, language, **labels):
        (kind,) = {
            node.labels.supervision
            for node in self.study.plan.nodes
            if node.labels.supervision
            and (labels | {"language": language}).items() <= node.labels.columns().items()
        }
        return kind

    def moves(self):
        """How far each of the encoder's weights is from where pretraining left it."""
        start = load_file(self.study.artifact("pretrain") / "encoder.safetensors")
        end = load_file(self.folder / "encoder.safetensors")
        return {name: float((end[name] - start[name]).norm()) for name in start}

    def distance(self, within=""):
        return sum(move**2 for name, move in self.moves().items() if within in name) ** 0.5
