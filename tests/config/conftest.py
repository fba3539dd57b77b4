import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest

from lexgraft.config.base import Settings
from lexgraft.config.files import Files, PretrainedModel
from lexgraft.errors import UserError
from lexgraft.planning.loading import parse_study, read_pins
from running import validated


class Holder(Settings):
    files: Files | None = None
    revision: str | None = None
    pretrained: PretrainedModel | None = None


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def data(tmp_path):
    # Brackets and a space, so that the folder's own name is never taken for a glob.
    folder = tmp_path / "my [data]"
    folder.mkdir()
    return folder


@pytest.fixture
def resolve(data, tmp_path):
    """Settings as one call of the workflow would dump them."""

    def resolve(files=None, sources=(), data_dir=data, **model):
        raw, pins = {"files": files, **model}, read_pins(list(sources))
        return validated(Holder, raw, data_dir, tmp_path / "store", pins).model_dump(mode="json")

    return resolve


@pytest.fixture
def faults():
    def faults(**config):
        with pytest.raises(UserError) as error:
            parse_study({"study": "test", **config})
        return [line.strip() for line in str(error.value).splitlines()[1:]]

    return faults


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_HEAD(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append((self.command, path))
        self.server.clients.add(self.client_address)
        self.close_connection = bool(self.server.bytes_withheld)
        if refusals := self.server.refusals.get(path):
            self.send_response(429)
            if (pause := refusals.pop(0)) is not None:
                self.send_header("Retry-After", pause)
            self.send_header("Content-Length", "0")
            self.end_headers()
            return b""
        body = self.server.files.get(path, b"")
        self.send_response(200 if path in self.server.files else 404)
        self.send_header("Content-Length", str(len(body) + self.server.bytes_withheld))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        if "/resolve/" in path:
            self.send_header("X-Repo-Commit", path.split("/resolve/")[1].split("/")[0])
        elif path not in self.server.files:
            unknown = "RevisionNotFound" if "/revision/" in path else "RepoNotFound"
            self.send_header("X-Error-Code", unknown)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    """Serves `server.files`, a dict from path to bytes, at `server.url`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.bytes_withheld = {}, [], 0
        # By path, the `Retry-After` of each 429 that comes before the file.
        server.refusals, server.clients = {}, set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def dead_url():
    """A port that this test holds and does not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
