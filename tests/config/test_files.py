import glob
import gzip
import hashlib
import os
import random
import shutil
from pathlib import Path

import pytest
from pydantic import TypeAdapter, ValidationError

from lexgraft.config.files import File, Files, identity
from lexgraft.errors import UserError
from lexgraft.store import checksums
from lexgraft.store.downloads import check_unchanged
from lexgraft.store.globs import glob_matches
from running import validated


def names(values):
    return [Path(file["path"]).name for file in values["files"]]


def overwrite_keeping_times(path, content):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture
def reads(monkeypatch):
    """The files that get hashed, with the clock moved on so that they count as old."""
    paths, content_sha256 = [], checksums.content_sha256
    monkeypatch.setattr(checksums, "_has_settled", lambda status: True)
    monkeypatch.setattr(checksums, "content_sha256", lambda p: paths.append(p) or content_sha256(p))
    return paths


def test_identity_is_content_and_format(data, resolve):
    (data / "a.TXT").write_bytes(b"hola\n")
    expected = [{"sha256": hashlib.sha256(b"hola\n").hexdigest(), "suffix": ".txt"}]
    assert identity(resolve("a.TXT"))["files"] == expected


@pytest.mark.parametrize(
    "pattern", ["*.txt", "*", "*.txt.gz", "**/*.txt", ["a.txt", "a.txt-2.txt"]]
)
def test_gzipping_and_moving_change_nothing(data, resolve, tmp_path, pattern):
    moved = tmp_path / "moved"
    moved.mkdir()
    # With `.gz` added, these two names sort the other way round.
    for name in ("a.txt", "a.txt-2.txt"):
        (data / name).write_text(name)
        (moved / f"{name}.gz").write_bytes(gzip.compress(name.encode()))
    assert names(resolve(pattern)) == ["a.txt", "a.txt-2.txt"]
    assert identity(resolve(pattern)) == identity(resolve(pattern, data_dir=moved))


def test_a_file_beside_its_gzipped_copy_is_read_once(data, resolve):
    (data / "a.txt").write_bytes(b"one")
    (data / "a.txt.gz").write_bytes(gzip.compress(b"one"))
    assert names(resolve("*")) == ["a.txt"]


def test_a_glob_does_not_choose_between_differing_plain_and_gzipped_files(data, resolve):
    (data / "a.txt").write_bytes(b"one")
    (data / "a.txt.gz").write_bytes(gzip.compress(b"two"))
    with pytest.raises(ValidationError, match="differ"):
        resolve("*")
    assert names(resolve("a.txt.gz")) == ["a.txt.gz"]


def test_a_file_named_twice_is_refused(data, resolve):
    (data / "a.txt").write_bytes(b"one")
    with pytest.raises(ValidationError, match=r"a\.txt is named twice"):
        resolve(["a.txt", "*.txt"])


def test_a_name_with_brackets_is_a_name(data, resolve):
    for name in ("a[1].txt", "a1.txt"):
        (data / name).write_text(name)
    assert names(resolve("a[1].txt")) == ["a[1].txt"]


def test_globs_match_as_on_the_disk(data):
    rng = random.Random(0)
    files = {
        Path(*rng.choices(["a", "ab", ".h"], k=rng.randrange(3)), name)
        for name in ["x.txt", "y.xml", ".z.txt"] * 20
    }
    for file in files:
        (data / file).parent.mkdir(parents=True, exist_ok=True)
        (data / file).touch()
    for _ in range(150):
        folders = rng.choices(["a", "a*", "*", "**", "?b", ".h"], k=rng.randrange(3))
        pattern = Path(*folders, rng.choice(["*", "*.txt", "[xy].*", "**"]))
        found = glob.glob(str(pattern), root_dir=data, recursive=True)  # noqa: PTH207
        assert {file for file in files if glob_matches(file, pattern)} == files & set(
            map(Path, found)
        )


def test_records_are_read_back_without_the_disk(data, resolve):
    (data / "a.txt").write_text("one")
    dumped = resolve("a.txt")["files"]
    shutil.rmtree(data)
    adapter = TypeAdapter(Files)
    assert adapter.dump_python(adapter.validate_python(dumped), mode="json") == dumped


def test_one_file_means_one():
    Path("a.txt").write_text("one")
    assert validated(File, "*.txt").path.name == "a.txt"
    Path("b.txt").write_text("two")
    with pytest.raises(ValidationError, match="one file, but this names 2"):
        validated(File, "*.txt")


def test_a_file_is_hashed_again_only_after_a_change(data, resolve, reads):
    path = data / "a.txt"
    path.write_bytes(b"one")
    assert resolve("a.txt") == resolve("a.txt")
    assert reads == [path]
    overwrite_keeping_times(path, b"two")
    assert resolve("a.txt")["files"][0]["sha256"] == hashlib.sha256(b"two").hexdigest()


def test_a_file_written_this_instant_is_not_remembered(data, resolve, tmp_path, monkeypatch):
    (data / "a.txt").write_bytes(b"one")
    monkeypatch.setattr(checksums.time, "time", lambda: (data / "a.txt").stat().st_ctime)
    resolve("a.txt")
    assert not (tmp_path / "store" / ".checksums" / "data.json").exists()


def test_a_damaged_memo_is_ignored(data, resolve, tmp_path, reads):
    (data / "a.txt").write_bytes(b"one")
    before = resolve("a.txt")
    (tmp_path / "store" / ".checksums" / "data.json").write_text('{"cut off')
    assert resolve("a.txt") == before


def test_a_cut_off_gzip_file_is_named(data, resolve):
    (data / "a.txt.gz").write_bytes(gzip.compress(b"one")[:-6])
    with pytest.raises(ValidationError, match=r"cannot read .*a\.txt\.gz"):
        resolve("a.txt")


def test_a_queued_job_refuses_a_file_that_has_changed(data, resolve, tmp_path):
    (data / "a.txt").write_bytes(b"one")
    values = resolve("a.txt")
    check_unchanged(values, tmp_path / "store")
    overwrite_keeping_times(data / "a.txt", b"two")
    with pytest.raises(UserError, match=r"a\.txt has changed"):
        check_unchanged(values, tmp_path / "store")


def test_a_model_folder_is_hashed_by_content(data, resolve, reads):
    (data / "bert").mkdir()
    (data / "bert/config.json").write_text('{"hidden_size": 8}')
    (data / "bert/model.safetensors").write_bytes(b"1234")
    before = resolve(pretrained="bert")
    assert before["pretrained"]["config"] == {"hidden_size": 8}

    shutil.copytree(data / "bert", data / "copy")
    (data / "copy/README.md").write_text("Notes")
    assert identity(resolve(pretrained="copy")) == identity(before)

    overwrite_keeping_times(data / "bert/model.safetensors", b"1235")
    assert identity(resolve(pretrained="bert")) != identity(before)


def test_a_folder_of_pickles_is_refused(data, resolve):
    (data / "bert").mkdir()
    (data / "bert/pytorch_model.bin").write_bytes(b"1234")
    with pytest.raises(ValidationError, match="no safetensors weights"):
        resolve(pretrained="bert")
