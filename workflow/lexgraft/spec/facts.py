"""What an earlier job noted about its output."""

import json
from pathlib import Path
from typing import Any

MANIFEST = "manifest.json"


def read_facts(artifact: Path) -> dict[str, Any]:
    return json.loads((artifact / MANIFEST).read_bytes())["facts"]
