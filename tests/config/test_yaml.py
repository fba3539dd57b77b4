from pathlib import Path

import pytest

from lexgraft.config.yaml_files import read_yaml
from lexgraft.errors import UserError
from lexgraft.planning.loading import load_study
from lexgraft.planning.planner import plan_study

CONFIG = """\
study: 2027-01-02
languages:
  no: {generator: uniform, sentences: 1e3}
encoders:
  01: &small
    language: no
    objective: causal
    tokens: 2_000_000
  on:
    <<: *small
    tokens: 1e6
probes:
"""


def written(content):
    path = Path("study.yaml")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "text",
    [
        CONFIG,
        "\ufeff" + CONFIG,
        CONFIG.replace("\n", "\r\n"),
        CONFIG.rstrip(),
        f"---\n{CONFIG}\n  \n",
    ],
    ids=["clean", "byte-order mark", "CRLF", "no final newline", "blank lines"],
)
def test_a_config_as_people_write_it(text):
    study = load_study(written(text))
    assert (study.study, list(study.languages), study.probes) == ("2027-01-02", ["no"], {})
    tokens = {name: entry.variants[0].settings.tokens for name, entry in study.encoders.items()}
    assert tokens == {"01": 2_000_000, "on": 1_000_000}


def test_numbers():
    path = written("[1e6, 1E-3, 2.5e+2, 2_000_000, 010, .5, 1:30, yes]")
    assert read_yaml(path) == [1_000_000, 0.001, 250, 2_000_000, 10, 0.5, "1:30", "yes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", "line 3: the key `a` occurs twice"),
        ("a: &x {b: 1}\nc:\n  <<: *x\n  d: 1\n  d: 2\n", "line 5: the key `d` occurs twice"),
        ("a:\n\tb: 1\n", "line 2: YAML does not allow a tab"),
        ("a:\n\xa0\xa0b: 1\n", "line 2: replace the no-break space"),
        ("a:\xa01\nb: 1\n", "line 1: replace the no-break space"),
        ("a: 1\nb: *.txt\n", "line 2: .* in quotes"),
        ("a: [1, 2\nb: 3\n", "line 2: .* from line 1"),
        ("a: 1\nb: año\n".encode("cp1252"), "line 2: not UTF-8"),
        ("a: !!python/name:len ''\n", "line 1: could not determine a constructor"),
        ("# nothing\n", "expected keys such as `study`"),
    ],
)
def test_bad_yaml_is_named_by_its_line(content, message):
    with pytest.raises(UserError, match=rf"^study\.yaml[,:] {message}"):
        load_study(written(content))


def test_overrides_replace_single_values():
    study = load_study(written(CONFIG), {"seeds": ["3"], "encoders": {"on": {"tokens": "5e3"}}})
    assert study.seeds == [3]
    assert study.encoders["on"].variants[0].settings.tokens == 5000
    assert study.encoders["01"].variants[0].settings.tokens == 2_000_000


def aliases(count, value):
    return "a0: &a0 1\n" + "".join(
        f"a{n + 1}: &a{n + 1} {value.replace('*', f'*a{n}')}\n" for n in range(count)
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: " + "[" * 500 + "]" * 500, "line 2: .* nested over 50 deep"),
        ("a: 1\nb: " + "{c: " * 500 + "1" + "}" * 500, "line 2: .* nested over 50 deep"),
        ("".join(" " * level + "a:\n" for level in range(500)), "line 51: .* nested over 50 deep"),
        (aliases(500, "[*]"), "line 51: .* nested over 50 deep"),
        (aliases(40, "[*, *]"), "line 20: .* over 1,000,000 values"),
        ("a: 1\nb: &b [1, *b]\n", "line 2: this value contains itself"),
    ],
    ids=["lists", "mappings", "blocks", "a chain of aliases", "doubling aliases", "a cycle"],
)
def test_yaml_without_a_sensible_end_is_refused(content, message):
    with pytest.raises(UserError, match=rf"^study\.yaml, {message}"):
        load_study(written(content))


def test_the_deepest_yaml_that_is_read_can_be_planned():
    Path("gen.py").write_text("")
    options = "{a: " * 47 + "1" + "}" * 47
    language = (
        f"{{generator: custom, file: gen.py, function: f, vocab_size: 9, options: {options}}}"
    )
    assert plan_study(load_study(written(f"study: s\nlanguages: {{g: {language}}}"))).jobs


def test_a_generator_and_a_catalogue_are_found_beside_the_config(tmp_path):
    def found():
        study = load_study(Path("project/study.yaml"), {"data_dir": "data"})
        return study.languages["g"].variants[0].settings.file.path

    for folder in ("project", "data"):
        Path(folder).mkdir()
    Path("project/pins.yaml").write_text("[]")
    Path("project/study.yaml").write_text(
        "study: s\nsources: pins.yaml\n"
        "languages: {g: {generator: custom, file: gen.py, function: f, vocab_size: 9}}"
    )
    with pytest.raises(UserError, match=r"languages\.g\.file: there is no file"):
        found()
    for folder in (".", "project", "data"):
        Path(folder, "gen.py").write_text(f"# {folder}")
        assert found() == (tmp_path / folder / "gen.py").resolve()
