"""Running text holds no sentence that is scored."""

import random
from collections import Counter

import pytest

from lexgraft.data import sentences, text
from lexgraft.data.dedup import dedup_key, is_short
from lexgraft.data.leakage import Keys
from lexgraft.data.readers import fields
from lexgraft.data.sentence_search import SentenceSearch, sentences_in
from lexgraft.data.sentences import read_sentences, read_texts
from lexgraft.data.tasks import records as task_records
from lexgraft.errors import UserError
from lexgraft.planning.loading import parse_study
from lexgraft.planning.plan import Plan
from lexgraft.planning.planner import plan_study
from lexgraft.spec.work import read_facts
from running import run_plan

TINY = {"layers": 1, "width": 16, "tokens": 100}


def prose(count, seed, words=10):
    rng = random.Random(seed)
    drawn = (["".join(rng.choices("abcdé", k=5)) for _ in range(words)] for _ in range(count))
    return [f"X{' '.join(sentence)}." for sentence in drawn]


def table(texts):
    return "text,label\n" + "".join(f"{text},c{row % 2}\n" for row, text in enumerate(texts))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Don't go (yet)!", "do n't go -LRB- yet -RRB-"),
        ("“Straße” № ５", "STRASSE no 5"),
        ("cafe\u0301", "Café…"),
        ("猫が、好き。", "猫 が 好き"),
    ],
)
def test_copies_differ_in_case_spacing_and_punctuation(one, other):
    assert dedup_key(one) == dedup_key(other)


def test_what_is_not_the_same_and_what_is_short():
    assert (
        len({dedup_key(text) for text in ("कल", "काल", "cafe", "café", ":)", ":(", "1", "2")}) == 8
    )
    assert is_short(dedup_key("Большое спасибо!")) and is_short(
        dedup_key("ありがとうございました。")
    )
    assert not is_short(dedup_key("吾輩は猫である、名前はまだ無い。"))


def test_short_examples_count_where_they_are_the_task():
    long = [{"text": text} for text in prose(3, 0)]
    short = [{"text": word} for word in ("Yes.", "No.")]
    assert Keys.of(long + short).guarded.tolist() == [True, True, True, False, False]
    assert Keys.of(long[:1] + short).guarded.all()


def test_the_search_agrees_with_a_plain_one_wherever_lines_end(monkeypatch):
    monkeypatch.setattr(sentences, "CHUNK_ROWS", 7)
    rng, scored = random.Random(0), prose(40, 1)
    whole = " ".join(rng.sample(scored[:25] + prose(60, 2), 85)).upper()
    ends = sorted(rng.sample(range(len(whole)), 120))
    lines = [whole[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True)]
    search = SentenceSearch(sentences_in(scored))
    plain = {dedup_key(one).encode() for one in scored if dedup_key(one) in dedup_key(whole)}
    assert search.found_in(lines) == plain and len(plain) == 25
    rest = dedup_key("".join(search.without(lines, Counter(), "cause")))
    assert rest and not any(dedup_key(one) in rest for one in scored)


def test_given_dev_and_test_leave_the_training_text_also_inside_paragraphs(stages):
    own, dev, test = prose(6, 0), prose(2, 1), [*prose(3, 2), "Thank you."]
    train = [f"{own[0]} {test[0].upper()} {own[1]}", dev[0], f"{own[2]} Thank you.", *own[3:]]
    parts = {"train": train, "dev": dev, "test": test}
    files = {name: stages.write(f"{name}.txt", "\n".join(lines)) for name, lines in parts.items()}
    cleared, kept = stages.text(files), stages.text(files, keep_copies=True)
    assert cleared.column("train") == [f"{own[0]} {own[1]}", *train[2:]]
    assert (cleared.column("dev"), cleared.column("test")) == (dev, test)
    assert kept.column("train") == train and not kept.facts["dropped"]
    assert [*cleared.facts["dropped"].values()] == [*kept.facts["kept_copies"].values()] == [2]
    with pytest.raises(UserError, match="no text for train that does not also stand"):
        stages.text({"train": files["dev"], "dev": files["dev"]})


def test_a_dev_that_is_split_off_takes_all_copies_of_a_row(stages):
    texts = prose(50, 0)
    file = stages.write("a.csv", table(texts + [text.upper() for text in texts]))
    data = stages.task("classification", {"train": file})
    train, dev = ({text.lower() for text in data.column(split)} for split in ("train", "dev"))
    assert len(dev) == 5 and not train & dev


@pytest.fixture
def study(stages):
    """An encoder of `en`, a lexicon of `wo`, and a task. A test adds the copies."""
    for name, seed in (("en", 0), ("more", 1), ("wo", 2)):
        stages.write(f"{name}.txt", "\n".join(prose(80, seed)))
    stages.write("train.csv", table(prose(40, 3)))
    stages.write("test.csv", table(prose(10, 4)))
    data = {"en": {"train": "train.csv"}, "wo": {"test": "test.csv"}}
    return {
        "study": "s",
        "seeds": [0],
        "languages": {"en": {"text": ["en.txt", "more.txt"]}, "wo": {"text": "wo.txt"}},
        "tasks": {"topics": {"type": "classification", "data": data}},
        "encoders": {"e": {"language": "en", **TINY}},
        "embeddings": {"w": {"encoders": "e", "language": "wo", "init": "random", "tokens": 100}},
        "finetuning": {"f": {"encoders": "e", "task": "topics"}},
    }


def run_corpora(config):
    """The folders of the corpus jobs, by name."""
    jobs = plan_study(parse_study(config)).jobs
    plan = Plan({key: job for key, job in jobs.items() if job.stage == "corpus"})
    store = run_plan(plan, "store")
    return {job.name: store.locate(job.id) for job in plan.jobs.values()}


def hide(stages, name, copies):
    lines = (stages.folder / name).read_text().splitlines()
    lines[: len(copies)] = [f"{a} {b.lower()}" for a, b in zip(lines, copies, strict=False)]
    stages.write(name, "\n".join(lines))


def test_a_task_that_overlaps_nothing_passes_and_retrains_nothing(study):
    assert {"en-leak-check", "wo-leak-check"} < run_corpora(study).keys()
    before = plan_study(parse_study(study | {"tasks": {}, "finetuning": {}}))
    trained = {key for key, job in before.jobs.items() if job.stage != "corpus"}
    stages = sorted(before.jobs[key].stage for key in trained)
    assert stages == ["embed", "export", "export", "pretrain"]
    assert trained < plan_study(parse_study(study)).jobs.keys()


@pytest.mark.parametrize(("language", "file"), [("en", "more.txt"), ("wo", "wo.txt")])
def test_scored_sentences_in_a_text_stop_the_study_until_left_out(stages, study, language, file):
    copies = prose(10, 4)[:6]
    hide(stages, file, copies)
    with pytest.raises(UserError, match=rf"test sentences from \S*test\.csv .* is in \S*{file}: "):
        run_corpora(study)
    study["languages"][language]["leave_out"] = "topics/wo"
    folder = run_corpora(study)[f"{language}-training-text"]
    left = " ".join(read_texts(folder, "train")).lower()
    assert not any(copy.lower() in left for copy in copies)
    assert 4 <= sum(read_facts(folder)["dropped"].values()) <= 6, "some may be held out"


def test_keep_copies_lets_the_check_pass_and_count(stages, study):
    hide(stages, "wo.txt", prose(10, 4))
    study["tasks"]["topics"]["data"]["wo"]["keep_copies"] = True
    assert sum(read_facts(run_corpora(study)["wo-leak-check"])["kept_copies"].values()) >= 8


def test_a_few_short_sentences_are_stock_and_many_are_a_leak(stages, study):
    scored = prose(200, 5, words=6)
    stages.write("test.csv", table(scored))
    hide(stages, "wo.txt", scored[:2])
    assert "stock phrases" in read_facts(run_corpora(study)["wo-leak-check"])["warnings"][0]
    hide(stages, "wo.txt", scored[2:20])
    with pytest.raises(UserError, match="also stand in the training text"):
        run_corpora(study)


def test_one_language_is_not_scored_on_the_text_of_its_encoder(stages, study):
    stages.write("given.txt", "\n".join(prose(80, 0)[:10]))
    study["languages"]["wo"]["text"] = {"train": "wo.txt", "test": "given.txt"}
    with pytest.raises(UserError, match=r"given\.txt .*en\.txt"):
        run_corpora(study)
    study["languages"]["en"]["leave_out"] = ["wo"]
    assert "en-training-text" in run_corpora(study)
    study["languages"]["en"]["leave_out"] = ["topic"]
    with pytest.raises(UserError, match=r"languages\.en\.leave_out: .* Did you mean `topics`"):
        run_corpora(study)


def test_a_glob_that_takes_in_the_test_file_is_cleared_unless_an_encoder_reads_it(stages, study):
    def treebank(texts):
        """The words spell `de el` where the text has `del`."""
        blocks = []
        for sentence in texts:
            first, *rest = sentence.split()
            words = enumerate([first, *rest[:2], "de", "el", *rest[2:5], "a", "el"], 1)
            rows = "".join(f"{n}\t{word}\t_\tX\t_\t_\t0\troot\t_\t_\n" for n, word in words)
            written = " ".join([first, *rest[:2], "del", *rest[2:5], "al"])
            blocks.append(f"# text = {written}\n{rows}\n")
        return "".join(blocks)

    stages.write("wo-train.conllu", treebank(prose(60, 6)))
    stages.write("wo-test.conllu", treebank(prose(20, 7)))
    stages.write("en.conllu", treebank(prose(30, 8)))
    data = {"en": {"train": "en.conllu"}, "wo": {"test": "wo-test.conllu"}}
    study["tasks"]["topics"] = {"type": "tagging", "data": data}
    study["languages"]["wo"]["text"] = "wo-*.conllu"
    left = {text.split()[0] for text in read_texts(run_corpora(study)["wo-training-text"], "train")}
    assert len(left) > 45 and left < {text.split()[0] for text in prose(60, 6)}
    study["encoders"]["e"]["language"] = ["en", "wo"]
    with pytest.raises(UserError, match=r"wo-test\.conllu also stand"):
        run_corpora(study)


def test_a_very_long_line_reaches_the_tokenizer_in_bounded_pieces(stages, monkeypatch):
    monkeypatch.setattr(text, "LONGEST_EXAMPLE", 300)
    monkeypatch.setattr(sentences, "CHUNK_CHARACTERS", 1000)
    line = " ".join(prose(200, 0))
    test = stages.write("test.txt", "\n".join(prose(3, 1)))
    parts = {"train": stages.write("a.txt", line), "dev": test, "test": test}
    chunks = list(read_sentences(stages.text(parts).folder, "train"))
    assert " ".join(piece for chunk in chunks for piece in chunk) == line
    assert all(sum(map(len, chunk)) < 1300 for chunk in chunks)


def test_a_long_line_is_squeezed_as_a_short_one():
    line = "".join(
        random.Random(0).choices(["a", "bc", " ", "\t", "\n "], k=fields.SPLIT_AT_ONCE * 2)
    )
    assert fields.squeeze(line) == " ".join(line.split())


def test_requests_for_memory_follow_the_size_of_a_task(stages, study):
    def requests():
        jobs = plan_study(parse_study(study)).jobs.values()
        return {job.name: job.cost.extra_bytes for job in jobs}

    small = requests()
    stages.write("train.csv", table(prose(4000, 3)))
    grown = {name for name, size in requests().items() if size > small[name] + 10**6}
    assert grown == {"topics-en", "e.f"}


def test_an_example_beyond_the_limit_is_refused_with_its_line(stages, monkeypatch):
    monkeypatch.setattr(task_records, "LONGEST_ROW", 100)
    with pytest.raises(UserError, match=r"a\.csv:3: this example has more than 100"):
        stages.test_rows("classification", "a.csv", table(["short", "long " * 30]))
