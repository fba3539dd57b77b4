import pyarrow.parquet as pq
import pytest

from lexgraft.config.tokenizers import TokenizerSettings
from lexgraft.data.tokenizers import normalizer
from lexgraft.errors import UserError
from lexgraft.planning.corpora import Corpora
from lexgraft.planning.loading import parse_study
from lexgraft.planning.plan import Plan
from lexgraft.spec.tagging import tagging_metric
from running import run_plan


@pytest.fixture
def corpora(stages):
    stages.write("a.txt", "\n".join(f"the cat {number}" for number in range(60)))
    stages.write("b.txt", "\n".join(f"el gato {number}" for number in range(60)))
    stages.write("a.csv", "text,label\n" + "".join(f"t{number},Yes\n" for number in range(20)))
    stages.write("b.csv", "text,label\nuno,YES\n")

    def make(**sections):
        return Corpora(parse_study({"study": "s", **sections}), Plan())

    return make


def read(store, node, split):
    return pq.ParquetFile(store.locate(node.job.id) / f"{split}.parquet").read().to_pylist()


def test_tokenizers_share_one_reading_and_names_are_no_part_of_a_job(corpora):
    sweep = {"tokenizer.vocab_size": [30, 40]}
    planner = corpora(languages={"en": {"text": "a.txt", "sweep": sweep}, "e2": {"text": "a.txt"}})
    nodes = planner.ids("en", "key")
    assert [node.labels.swept["corpus.tokenizer.vocab_size"] for node in nodes] == [30, 40]
    assert planner.text("e2", "key")[0].job is nodes[0].job.inputs["text"]
    count = len(planner.plan.nodes)
    assert planner.ids("en", "key") == nodes and len(planner.plan.nodes) == count
    scripts = sorted(job.script for job in planner.plan.jobs.values())
    assert scripts == ["ids", "ids", "text", "tokenizer", "tokenizer"]
    assert planner.vocab_size("en") == 40


@pytest.mark.parametrize(("name", "small"), [("tr", "ılık"), ("turkish", "ılık"), ("de", "ilık")])
def test_lower_casing_follows_the_language(corpora, name, small):
    planner = corpora(languages={name: {"text": "a.txt", "tokenizer": {"lowercase": True}}})
    settings = planner.ids(name, "key")[0].job.inputs["tokenizer"].settings
    lower = normalizer(TokenizerSettings.model_validate(settings)).normalize_str
    assert lower("Ilık İyi I\u0307yi ΣΟΦΟΣ") == f"{small} iyi iyi σοφος"


def test_a_joint_tokenizer_covers_real_and_generated_languages(corpora, tmp_path):
    generated = {"generator": "zipf", "vocab_size": 20, "sentences": 200}
    planner = corpora(languages={"en": {"text": "a.txt"}, "es": {"text": "b.txt"}, "z": generated})
    (nodes,) = planner.joint_ids(["en", "es", "z"], TokenizerSettings(type="word"), "key")
    (own,) = planner.ids("z", "key")
    store = run_plan(planner.plan, tmp_path / "store")
    rows = [[row["ids"] for row in read(store, node, "train")] for node in [*nodes, own]]
    assert len({rows[0][0][0], rows[1][0][0], rows[2][0][0]}) == 3
    assert min(min(ids) for language in rows for ids in language) > 4
    assert [*map(len, rows[2])] == [*map(len, rows[3])]


def test_task_data_is_spelt_as_the_training_language_spells_it(corpora, tmp_path):
    data = {"es": {"test": "b.csv"}, "fr": {"train": "a.csv"}}
    planner = corpora(tasks={"t": {"type": "classification", "data": data}})
    assert planner.task_languages("t", "key") == {"es": {"test"}, "fr": {"train", "dev"}}
    (node,) = planner.task("t", "es", "key")
    assert read(run_plan(planner.plan, tmp_path / "store"), node, "test")[0]["label"] == "Yes"
    with pytest.raises(UserError, match="key: 'es' has task data but no text"):
        planner.ids("es", "key")


def test_generated_task_data_has_the_sizes_asked_for(corpora, tmp_path):
    tasks = {"t": {"type": "tagging", "data": {"g": {"generated": {"train": 30, "test": 7}}}}}
    planner = corpora(languages={"g": {"generator": "grammar"}}, tasks=tasks)
    (node,) = planner.task("t", "g", "key")
    store = run_plan(planner.plan, tmp_path / "store")
    assert [len(read(store, node, split)) for split in ("train", "dev", "test")] == [30, 3, 7]
    with pytest.raises(UserError, match=r"tasks\.t\.data\.g: only a `grammar`"):
        corpora(languages={"g": {"generator": "zipf"}}, tasks=tasks).task("t", "g", "key")


@pytest.mark.parametrize(
    ("splits", "message"),
    [
        ("a.csv", "say which part"),
        ({"test": "a.csv", "split": {}}, "`split` divides"),
        ({"all": "a.csv", "test": "b.csv"}, "test is given"),
        ({"test": "a.csv", "columns": {"txt": "a"}}, "no field 'txt'"),
        ({"test": "nowhere.csv"}, "nowhere.csv"),
    ],
)
def test_bad_task_data_is_refused_with_its_key(corpora, splits, message):
    with pytest.raises(UserError, match=rf"(?s)tasks\.t.*{message}"):
        corpora(tasks={"t": {"type": "classification", "data": {"en": splits}}})


def test_the_default_tagging_metric():
    def metric(labels, metric=None, positive_label=None):
        return tagging_metric(metric, positive_label, labels)

    assert metric(["O", "B-PER", "I-PER"]) == "span_f1"
    assert metric(["O", "N", "V"]) == metric(["O", "B-PER"], metric="accuracy") == "accuracy"
    assert metric(["c", "i"], positive_label="i") == "label_f1"
