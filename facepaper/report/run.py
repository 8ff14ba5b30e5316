"""One set of parameters: what was asked for, and what the notebooks handed back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from facepaper.report.parameters import assign, parameters_of
from facepaper.report.sources import Json, title_of
from facepaper.support.versions import library_versions


@dataclass
class Run:
    name: str
    """Its folder in a grid; otherwise empty."""
    values: dict[Path, dict[str, Any]]
    """For each notebook, the parameters that the user set."""
    varied: dict[str, Any]
    """The parameters that the grid set, as they are written there."""
    titles: dict[str, str]
    handed: dict[Path, list[Json]] = field(default_factory=dict)

    @classmethod
    def checked(
        cls, name: str, notebooks: Sequence[Path], fixed: Mapping[str, Any], varied: dict[str, Any]
    ) -> "Run":
        titles = {path.stem: title_of(path) for path in notebooks}
        return cls(name, assign(notebooks, {**fixed, **varied}), varied, titles)

    def collect(self, path: Path, notebook: Json) -> None:
        """Keep what ``show_scores`` and ``stamp`` left in the metadata of their outputs."""
        outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", [])]
        self.handed[path] = [output.get("metadata", {}).get("facepaper", {}) for output in outputs]

    def _all(self, key: str) -> list[Any]:
        return [entry[key] for path in self.values for entry in self.handed[path] if key in entry]

    def scores(self) -> list[Json]:
        return [row for rows in self._all("scores") for row in rows]

    def record(self) -> Json:
        """What it takes to repeat the run."""
        parameters = {
            path.stem: {name: p.default for name, p in parameters_of(path).items()} | given
            for path, given in self.values.items()
        }
        data = dict.fromkeys(pair for checksums in self._all("checksums") for pair in checksums.items())
        return {
            "folder": self.name or ".",
            "parameters": parameters,
            "data": [{"name": name, "sha256": checksum} for name, checksum in data],
            "versions": next(iter(self._all("versions")), None) or library_versions(),
        }
