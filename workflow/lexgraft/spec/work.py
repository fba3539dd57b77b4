"""What a stage script sees of its job."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel

if TYPE_CHECKING:
    from lexgraft.config.jobs import Facts, Role


MANIFEST = "manifest.json"


@dataclass
class Work:
    values: dict[str, Any]
    seed: int
    inputs: dict[Role, Path]
    """Finished artifacts, by role."""
    output: Path
    """An empty folder, published as the artifact when the script returns."""
    scratch: Path
    """Outlives a kill, and is deleted on publication."""
    metrics: list[dict[str, Any]] = field(default_factory=list)
    facts: Facts = field(default_factory=lambda: cast("Facts", {}))
    on_progress: Callable[[int, int, float | None], None] | None = None

    def settings[SettingsT: BaseModel](self, model: type[SettingsT]) -> SettingsT:
        return model.model_validate(self.values)

    def record(self, metric: str, value: float, **keys: Any) -> None:
        """Add a row to the job's metrics. `keys` are columns such as `split`, `layer` and `n`."""
        self.metrics.append({"metric": metric, "value": float(value), "condition": "model", **keys})

    @property
    def dropped(self) -> Counter[str]:
        """Counts of what the job leaves out, by cause, for the caller to add to."""
        if not isinstance(counts := self.facts.get("dropped"), Counter):
            self.facts["dropped"] = counts = Counter(counts)
        return counts

    def warn(self, warning: str) -> None:
        """For the report."""
        self.facts.setdefault("warnings", []).append(warning)

    def write_metrics(self, path: Path) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        rows = self.metrics
        names = dict.fromkeys(["metric", "value", *(name for row in rows for name in row)])
        pq.write_table(pa.table({name: [row.get(name) for row in rows] for name in names}), path)

    def progress(self, done: int, total: int, loss: float | None = None) -> None:
        """Say how far the job is. Cheap enough to call on every step."""
        if self.on_progress:
            self.on_progress(done, total, loss)


def read_facts(artifact: Path) -> Facts:
    """What an earlier job noted about its output."""
    return json.loads((artifact / MANIFEST).read_bytes())["facts"]
