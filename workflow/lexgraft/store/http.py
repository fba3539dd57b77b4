"""Downloads over HTTP, on connections that are kept and at the pace that a server asks for."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry
from urllib3.exceptions import InvalidHeader

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 60
ATTEMPTS = 3
BUSY = (429, 503)
FIRST_WAIT_SECONDS = 5
LONGEST_WAIT_SECONDS = 120


class ServerBusy(Exception):
    """Further requests would only prolong the refusal."""


def new_session() -> requests.Session:
    # The adapter would wait for as long as a server says, and without a word.
    retries = Retry(
        ATTEMPTS - 1,
        backoff_factor=0.2,
        status_forcelist=[502],
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retries))
    return session


def download(
    session: requests.Session, url: str, target: Path, on_bytes: Callable[[int], None]
) -> None:
    try:
        with _answer(session, url) as response, target.open("wb") as stream:
            if not response.ok:
                raise ValueError(f"the server answered {response.status_code} {response.reason}")
            for chunk in response.iter_content(2**20):
                on_bytes(stream.write(chunk))
    except (requests.ConnectionError, requests.Timeout) as error:
        raise ConnectionError("no connection to the server") from error
    except requests.exceptions.ChunkedEncodingError as error:
        raise ValueError("the download broke off") from error


def _answer(session: requests.Session, url: str) -> requests.Response:
    for attempt in range(1, ATTEMPTS + 1):
        response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
        if response.status_code not in BUSY:
            return response
        response.close()
        refusal = f"{urlsplit(url).netloc} answered {response.status_code} {response.reason}"
        asked = _retry_after(response)
        seconds = FIRST_WAIT_SECONDS * attempt**2 if asked is None else asked
        if attempt == ATTEMPTS or seconds > LONGEST_WAIT_SECONDS:
            break
        log.warning("%s. Trying again in %d s", refusal, seconds)
        time.sleep(seconds)
    raise ServerBusy(refusal + (f", and asks for a pause of {asked:,} s" if asked else ""))


def _retry_after(response: requests.Response) -> int | None:
    try:
        return math.ceil(Retry().parse_retry_after(response.headers.get("Retry-After", "")))
    except InvalidHeader:
        return None
