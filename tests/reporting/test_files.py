import csv
import io
import math

from lexgraft.reporting.blocks import Table
from lexgraft.reporting.files import refresh, unique_names
from lexgraft.reporting.sections.models import model_links
from lexgraft.reporting.tables import as_csv, as_latex


def listing(folder):
    return {path.name: path.read_bytes() for path in (folder / "tables").iterdir()}


def test_stale_files_go_and_a_user_s_stay(tmp_path):
    refresh(tmp_path, {"tables/stale.csv": b"1", "tables/edited.csv": b"2", "tables/a.csv": b"3"})
    (tmp_path / "tables/edited.csv").write_bytes(b"mine")
    (tmp_path / "tables/own.csv").write_bytes(b"own")
    refresh(tmp_path, {"tables/a.csv": b"4"})
    assert listing(tmp_path) == {"a.csv": b"4", "edited.csv": b"mine", "own.csv": b"own"}


def test_a_user_s_file_in_the_way_is_set_aside(tmp_path):
    refresh(tmp_path, {"tables/a.tex": b"ours"})
    for edit in (b"first", b"second"):
        (tmp_path / "tables/a.tex").write_bytes(edit)
        refresh(tmp_path, {"tables/a.tex": b"ours"})
    expected = {"a.tex": b"ours", "a.yours.tex": b"first", "a.yours1.tex": b"second"}
    assert listing(tmp_path) == expected


def test_links_follow_the_store_and_survive_a_move(tmp_path):
    project = tmp_path / "it's here"
    old, new, study = project / "store/old", project / "store/new", project / "study"
    for folder in (old, new):
        folder.mkdir(parents=True)
        (folder / "weights").write_text(folder.name)
    refresh(study, {"models/a": old, "models/stale": old})
    (study / "models/own").symlink_to("../../store/old")
    refresh(study, {"models/a": new})
    moved = project.rename(tmp_path / "moved")
    links = {link.name: (link / "weights").read_text() for link in moved.glob("study/models/*")}
    assert links == {"a": "new", "own": "old"}


def test_every_exported_model_has_its_own_link(store):
    ids = [
        store.swap([]),
        store.swap([], repeat=1),
        store.swap([], **{"embed.init": "../x"}),
        store.swap([], seed=1, task="pos"),
        store.swap([], seed=1, task="ner"),
    ]
    store.add("finetune", encoder="bert", finetuning="no-export", seed=0)
    endings = ["seed0", "seed0--repeat1", "embed.init=..-x--seed0", "seed1--pos", "seed1--ner"]
    names = [f"models/bert--tagger--spanish--{ending}" for ending in endings]
    links = {name: run.id for name, run in model_links(store.results).items()}
    assert links == dict(zip(names, ids, strict=True))


def test_file_names_differ_whatever_the_case_and_fit_a_file_system():
    assert unique_names(["a b", "A/b", "a-b-2"]) == ["a-b", "A-b-2", "a-b-2-2"]
    assert all(len(name.encode()) < 200 for name in unique_names(["語" * 300] * 2))


def test_csv_keeps_numbers_exact_and_formulas_as_text():
    texts = ["=1+1", "+1", "-x", "@a", " =1", 'a,"b"\nc']
    rows = [{"Text": text, "Value": -1 / 3, "None": math.nan} for text in texts]
    _, *lines = csv.reader(io.StringIO(as_csv(Table("t", "", rows)).decode(), newline=""))
    assert [line[0] for line in lines] == ["'=1+1", "'+1", "'-x", "'@a", "' =1", texts[-1]]
    assert lines[0][1:] == [repr(-1 / 3), ""]


def test_latex_keeps_text_as_text():
    rows = [{"Model": r"[a]_b--c & 5% \input{x} $#", "Gain": -0.25, "Blank": None}]
    assert as_latex(Table("t", "Two\nlines", rows)).decode().splitlines() == [
        "% Two lines",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"Model & Gain \\",
        r"\midrule",
        r"{[}a{]}\_b-{}-c \& 5\% \textbackslash{}input\{x\} \$\# & $-$0.250 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
