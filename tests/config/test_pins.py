import gzip
import hashlib
import io
import lzma
import os
import re
import tarfile
import time
import zipfile
from email.utils import formatdate
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import ValidationError

from lexgraft.config.files import identity
from lexgraft.errors import UserError
from lexgraft.planning.loading import read_pins, shipped_catalogues
from lexgraft.store.downloads import fetch, missing

CONTENT = {"a.txt": b"uno\n", "b ñ.txt": b"dos\n", "c.xml": b"<p/>"}
SHA256 = {name: hashlib.sha256(content).hexdigest() for name, content in CONTENT.items()}


def pin(url, **more):
    return {"path": "es/a.txt", "sha256": SHA256["a.txt"], "url": url, **more}


def catalogue(url, more=""):
    lines = "".join(f"    {sha256}  {name}\n" for name, sha256 in SHA256.items())
    text = (
        f"- credit: Us\n  licence: CC0\n  folder: es\n  url: {url}\n  {more}\n  files: |\n{lines}"
    )
    Path("pins.yaml").write_text(text, encoding="utf-8")
    return ["pins.yaml"]


def archive(kind):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w") as zipped:
            for name, content in CONTENT.items():
                zipped.writestr(f"top/text/{name}", content)
    else:
        with tarfile.open(fileobj=buffer, mode="w:gz") as tarred:
            for name, content in CONTENT.items():
                entry = tarfile.TarInfo(f"./text/{name}")
                entry.size = len(content)
                tarred.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def contents(values):
    return [Path(file["path"]).read_bytes() for file in values["files"]]


@pytest.mark.parametrize("encode", [bytes, gzip.compress, lzma.compress])
def test_a_pin_is_downloaded_once_and_not_into_the_data_folder(server, resolve, data, encode):
    server.files["/a"] = encode(b"uno\n")
    values = resolve(pin(f"{server.url}/a"))
    assert len(missing([values, values])) == 1
    assert server.requests == []
    fetch(values)
    fetch(resolve(pin(f"{server.url}/a")))
    assert contents(values) == [b"uno\n"]
    assert server.requests == [("GET", "/a")]
    assert list(data.iterdir()) == []


def test_a_glob_has_one_identity_however_its_files_arrive(server, resolve, data):
    server.files |= {f"/v1/{name}": content for name, content in CONTENT.items()}
    sources = catalogue(f"{server.url}/v1")
    absent = resolve("es/*.txt", sources)
    fetch(absent)
    assert contents(absent) == [b"uno\n", b"dos\n"]
    assert len(server.requests) == 2

    (data / "es").mkdir()
    (data / "es/b ñ.txt.gz").write_bytes(gzip.compress(b"dos\n"))
    assert identity(resolve("es/*.txt", sources)) == identity(absent)
    (data / "es/a.txt").write_bytes(b"uno\n")
    assert identity(resolve("es/*.txt", sources)) == identity(absent)
    assert identity(resolve("es/*.txt")) == identity(absent)


@pytest.fixture
def three_files(server, resolve):
    server.files |= {f"/{name}": content for name, content in CONTENT.items()}
    return resolve("es/*", catalogue(server.url))


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("lexgraft.store.http.time", SimpleNamespace(sleep=taken.append))
    return taken


def test_files_share_a_connection_and_their_progress_is_shown(server, three_files, capsys):
    fetch(three_files)
    assert (len(server.requests), len(server.clients)) == (3, 1)
    assert "3/3" in capsys.readouterr().err


def test_a_pause_is_as_long_as_the_server_asks(server, three_files, pauses):
    date = formatdate(time.time() + 100, usegmt=True)
    server.refusals = {"/a.txt": ["7", date], "/c.xml": ["soon"]}
    fetch(three_files)
    assert contents(three_files) == list(CONTENT.values())
    assert pauses == [7, pytest.approx(100, abs=10), 5]


@pytest.mark.parametrize(("refusals", "waited"), [([None] * 3, [5, 20]), (["3600"], [])])
def test_a_lasting_refusal_stops_all_and_the_next_run_goes_on(
    server, three_files, pauses, refusals, waited
):
    server.refusals = {"/b ñ.txt": list(refusals)}
    with pytest.raises(UserError, match=r"429 .* Wait and run again: 1 of 3 files"):
        fetch(three_files)
    assert pauses == waited
    assert [path for _, path in server.requests] == ["/a.txt"] + ["/b ñ.txt"] * len(refusals)
    server.requests.clear()
    fetch(three_files)
    assert [path for _, path in server.requests] == ["/b ñ.txt", "/c.xml"]


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_members_of_an_archive_share_a_download(server, resolve, kind):
    server.files["/all"] = archive(kind)
    values = resolve("es/*", catalogue(f"{server.url}/all", "members: text"))
    fetch(values)
    assert contents(values) == list(CONTENT.values())
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("body", "member", "withheld", "cause"),
    [
        (b"otro\n", None, 0, "not the pinned"),
        (b"uno\n", None, 10, "broke off"),
        (None, None, 0, "404"),
        (archive("zip"), "z.txt", 0, "no such file"),
        (archive("tar"), "c.xml", 0, "not the pinned"),
        (b"<html>", "a.txt", 0, "neither a zip nor a tar"),
    ],
    ids=["changed", "cut off", "gone", "no member", "other member", "no archive"],
)
def test_a_bad_download_leaves_nothing(server, resolve, tmp_path, body, member, withheld, cause):
    server.files, server.bytes_withheld = ({"/a": body} if body else {}), withheld
    with pytest.raises(UserError, match=cause):
        fetch(resolve(pin(f"{server.url}/a", member=member)))
    assert list((tmp_path / "store").glob("downloads/*")) == []


def test_without_a_network_the_message_says_what_to_do(dead_url, resolve, data):
    with pytest.raises(UserError) as error:
        fetch(resolve("es/*.txt", catalogue(dead_url)))
    first, second = str(error.value).splitlines()
    assert f"{dead_url}/a.txt" in first and str(data / "es/a.txt") in first
    assert str(data / "es/b ñ.txt") in second


def test_a_file_with_other_content_is_refused(server, resolve, data):
    (data / "es").mkdir()
    (data / "es/a.txt").write_bytes(b"UNO\n")
    for files in ("es/a.txt", "es/*.txt", "es/../es/a.txt", pin(server.url)):
        with pytest.raises(ValidationError, match=r"a\.txt is not the pinned file"):
            resolve(files, catalogue(server.url))


def test_faults_of_pins_and_catalogues(faults, server):
    [fault] = faults(languages={"es": {"text": [pin(server.url, sha256="abc")]}})
    assert fault.startswith("languages.es.text: in the pin of es/a.txt, sha256: a SHA-256 has 64")
    with pytest.raises(UserError, match=r"sources: nothing defines `eltek`\. Did you mean `eltec`"):
        read_pins(["eltek"])
    with pytest.raises(UserError, match=r"\[0\]\.member: unknown key\. Did you mean `members`"):
        read_pins(catalogue(server.url, "member: text"))


def test_shipped_pins_name_a_commit_and_are_documented():
    page = (Path(__file__).parents[2] / "docs/sources.md").read_text(encoding="utf-8")
    assert re.findall(r"^\| `([\w-]+)` \|", page, re.MULTILINE) == list(shipped_catalogues())
    for name in shipped_catalogues():
        for shipped in read_pins([name]):
            assert shipped.path.startswith(f"{name}/")
            assert not shipped.url or re.match(r"https://.*/[0-9a-f]{40}(/|\.zip)", shipped.url)


@pytest.mark.real_data
@pytest.mark.parametrize("name", shipped_catalogues())
def test_shipped_pins_match_the_real_files(resolve, tmp_path, name):
    present = resolve(f"{name}/**", [name], Path(os.environ["LEXGRAFT_DATA"]))
    assert missing(present) == []
    assert [file["sha256"] for file in present["files"]] == [
        shipped.sha256 for shipped in sorted(read_pins([name]), key=lambda pin: Path(pin.path))
    ]
