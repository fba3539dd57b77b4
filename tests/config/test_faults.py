import itertools
from pathlib import Path

import pytest

from lexgraft.planning.loading import parse_study
from lexgraft.store import checksums

TOY = {"toy": {"generator": "uniform"}}
ENCODER = {"language": "toy", "objective": "causal", "tokens": 1000}


@pytest.fixture(autouse=True)
def text(working_folder):
    Path("es.txt").write_text("hola\n")


def test_all_faults_are_listed_at_once(faults, tmp_path):
    assert faults(
        seeds=[1, 2, 1],
        languages={**TOY, "es": {"text": "es.text"}, "en": {"text": {"train": "en/*.txt"}}},
        encoders={"a": {**ENCODER, "language": "tyo", "layers": "three", "tokns": 5}},
        embedings={},
    ) == [
        "seeds: `1` is listed twice",
        f"languages.es.text: there is no file {tmp_path}/es.text. Did you mean `es.txt`?",
        f"languages.en.text.train: `en/*.txt` matches no file (relative paths start at {tmp_path})",
        "encoders.a.layers: expected a whole number, not `three`",
        "encoders.a.tokns: unknown key. Did you mean `tokens`?",
        "embedings: unknown key. Did you mean `embeddings`?",
        "encoders.a.language: nothing defines `tyo`. Did you mean `toy`?",
    ]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"layers": True}, ".layers: expected a whole number, not `true`"),
        ({"layers": 2.5}, ".layers: expected a whole number, not `2.5`"),
        ({"layers": 0}, ".layers: must be more than 0, not `0`"),
        (
            {"objective": "casual"},
            ".objective: `casual` is not a choice here. Did you mean `causal`?",
        ),
        ({"language": 7}, ".language: expected text, not `7`. Put it in quotes"),
        ({"language": []}, ".language: cannot be empty"),
        ({"repeat": 2}, ".repeat: unknown key. Did you mean `repeats`?"),
        ({"repeats": True}, ".repeats: expected a whole number, not `true`"),
        ({"sweep": {"layers": 2}}, ".sweep.layers: expected a list, not `2`"),
        ({"sweep": {"layers": []}}, ".sweep.layers: cannot be empty"),
        ({"sweep": {"layers": [1, 1.0]}}, ".sweep.layers: `1.0` is listed twice"),
        ({"sweep": {"layers": [1, 0]}}, ".sweep.layers: must be more than 0, not `0`"),
        ({"sweep": {"layer": [1, 2]}}, ".sweep.layer: unknown key. Did you mean `layers`?"),
        ({"sweep": {"layers": [1, 2]}, "tokens": "x"}, ".tokens: expected a whole number, not `x`"),
        (
            {"sweep": {"layers": [*range(1, 1001)], "tokens": [*range(1000)]}, "repeats": 1000},
            ": `sweep` and `repeats` expand to 1,000,000,000 runs; the limit is 10,000",
        ),
    ],
)
def test_a_fault_in_an_entry(faults, change, fault):
    assert faults(languages=TOY, encoders={"a": ENCODER | change}) == [f"encoders.a{fault}"]


@pytest.mark.parametrize(
    ("config", "start"),
    [
        ({"study": None}, "study: is required"),
        ({"study": "../up"}, "study: `../up` is not a valid name"),
        ({"study": "store"}, "study: results/store/ has another use"),
        ({"seeds": [0, False]}, "seeds[1]: expected a whole number, not `false`"),
        ({"seeds": 3}, "seeds: expected a list, not `3`"),
        ({"data_dir": 3}, "data_dir: expected a path"),
        ({"languages": ["es"]}, "languages: expected a mapping, not a list"),
        ({"languages": {"es": "es.txt"}}, "languages.es: expected a mapping, not `es.txt`"),
        ({"languages": {"a/b": TOY["toy"]}}, "languages.a/b: `a/b` is not a valid name"),
        ({"languages": {"es": {}}}, "languages.es.text: is required"),
        (
            {"languages": {"es": {"text": {"trian": "es.txt"}}}},
            "languages.es.text: expected a path",
        ),
        ({"languages": {"es": {"text": "es.txt", "repeats": 2}}}, "languages.es: `repeats` is for"),
        (
            {"languages": {"es": {"text": "es.txt", "sweep": {"tokenizer.vocabsize": [300]}}}},
            "languages.es.sweep.tokenizer.vocabsize: unknown key. Did you mean `vocab_size`?",
        ),
        (
            {"languages": {"es": {"text": "es.txt", "sweep": {"tokeniser.vocab_size": [300]}}}},
            "languages.es.sweep.tokeniser.vocab_size: unknown key. Did you mean `tokenizer`?",
        ),
        (
            {"languages": {"x": {"generator": "zipff"}}},
            "languages.x.generator: `zipff` is not a choice here. Did you mean `zipf`?",
        ),
        ({"tasks": {"pos": {"data": {}}}}, "tasks.pos.type: is required"),
        (
            {"tasks": {"pos": {"type": "tagging", "data": {"es": {"test": "es.conllu"}}}}},
            "tasks.pos.data.es.test: there is no file",
        ),
        ({"report": {"baseline": "random"}}, "report.baseline: nothing defines `random`"),
    ],
)
def test_a_fault_elsewhere(faults, config, start):
    [fault] = faults(**config)
    assert fault.startswith(start)


def test_a_sweep_is_every_combination_and_hashes_its_file_once(monkeypatch):
    reads = []
    monkeypatch.setattr(checksums, "content_sha256", lambda path: reads.append(path) or "0" * 64)
    sweep = {"tokenizer.vocab_size": [3e2, 400], "max_characters": [50, 60, 70]}
    entry = {"text": "es.txt", "tokenizer": {"type": "wordpiece"}, "sweep": sweep}
    variants = parse_study({"study": "s", "languages": {"es": entry}}).languages["es"].variants

    sizes = [(v.settings.tokenizer.vocab_size, v.settings.max_characters) for v in variants]
    assert sorted(sizes) == list(itertools.product(*sweep.values()))
    assert [tuple(repr(v.swept[key]) for key in sweep) for v in variants] == [
        (repr(size), repr(length)) for size, length in sizes
    ]
    assert {v.settings.tokenizer.type for v in variants} == {"wordpiece"}
    assert entry["tokenizer"] == {"type": "wordpiece"}
    assert len(reads) == 1
