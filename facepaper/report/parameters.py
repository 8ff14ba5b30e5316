"""Reads a notebook's parameters cell, and checks the user's values against it before anything runs.

A value takes the type of the default, so that the folder ``007`` stays text. Brackets at the end of the
comment say what is valid: (1 to 20), (at least 0), (above 0), (one of: a, b) or (a file).
"""

import ast
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facepaper.report.sources import find_notebooks, read_notebook, source_of, tags_of, title_of

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NUMBER = r"(-?\d[\d.e-]*)"


@dataclass(frozen=True)
class Parameter:
    name: str
    default: Any
    comment: str

    def convert(self, given: Any) -> Any:
        """The value that ``given``, text or a Python value, stands for."""
        if not isinstance(self.default, list | tuple):
            if isinstance(given, list | tuple):
                raise ValueError(f"{self.name} takes one value, not the list {given!r}.")
            return self._item(str(given), type(self.default))
        kinds = {type(item) for item in self.default}
        kind = float if float in kinds else next(iter(kinds), str)
        if not isinstance(given, list | tuple):
            items = re.split("," if kind is str else r"[,\s]", str(given).strip("[]() "))
            given = [item.strip(" '\"") for item in items if item.strip()]
        if not given:
            raise ValueError(f"{self.name} needs at least one value.")
        return [self._item(str(item), kind) for item in given]

    def _item(self, text: str, kind: type) -> Any:
        if self.name.endswith("dataset"):
            return self._dataset(text)
        try:
            value: Any = _TRUTH[text.lower()] if kind is bool else kind(text) if kind in _KINDS else text
            if kind is float and not math.isfinite(value):
                raise ValueError
        except (KeyError, ValueError):
            raise ValueError(f"{self.name} must be {_KINDS[kind]}, not {text!r}: {self.comment}") from None
        rule = found[1] if (found := re.search(r"\(([^()]*)\)$", self.comment)) else ""
        if rule == "a file" and text and not Path(text).expanduser().is_file():
            raise ValueError(f"{self.name} must be a file, and there is none at {text!r}.")
        if not _allows(rule, value):
            raise ValueError(f"{self.name} cannot be {text!r}; valid values: {rule}.")
        return _absolute(text) if rule == "a file" and text else value

    def _dataset(self, text: str) -> str:
        from facepaper.datasets.loading import NAMES, check_source

        try:
            check_source(text)
        except ValueError as error:
            raise ValueError(f"{self.name}: {error}") from None
        return text if text in NAMES else _absolute(text)


def _allows(rule: str, value: Any) -> bool:
    if rule.startswith("one of:"):
        return value in [type(value)(choice.strip(" '\"")) for choice in rule[7:].split(",")]
    if isinstance(value, str):
        return True
    if limits := re.fullmatch(f"{_NUMBER} to {_NUMBER}", rule):
        return float(limits[1]) <= value <= float(limits[2])
    if limit := re.fullmatch(f"(at least|above) {_NUMBER}", rule):
        return value > float(limit[2]) if limit[1] == "above" else value >= float(limit[2])
    return True


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def parameters_of(path: Path, tag: str = "parameters") -> dict[str, Parameter]:
    """Every ``name = literal`` in the cell with this tag."""
    source = next((source_of(c) for c in read_notebook(path)["cells"] if tag in tags_of(c)), "")
    found = {}
    try:
        for statement in ast.parse(source).body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value, end_lineno=int(line)):
                    rest = source.split("\n")[line - 1].encode()[statement.end_col_offset :].decode()
                    found[name] = Parameter(name, ast.literal_eval(value), rest.strip(" #"))
    except (SyntaxError, ValueError):
        raise ValueError(f"The parameters cell of {path.name} may hold only `name = literal`.") from None
    return found


def assign(notebooks: Sequence[Path], given: Mapping[str, Any]) -> dict[Path, dict[str, Any]]:
    """For each notebook, the checked values of those given parameters that it has."""
    declared = {path: parameters_of(path) for path in notebooks}
    valid = sorted({name for parameters in declared.values() for name in parameters})
    for name in given:
        if name not in valid:
            homes = ", ".join(path.name[:2] for path in find_notebooks() if name in parameters_of(path))
            raise ValueError(
                f"Unknown parameter {name!r}{f' (it belongs to notebook {homes})' if homes else ''}. "
                f"Valid parameters: {', '.join(valid) or 'none'}."
            )
    values = {}
    for path, parameters in declared.items():
        # A notebook taken from a report keeps the values that it was run with.
        wanted = {name: p.default for name, p in parameters_of(path, "injected-parameters").items()} | {
            **given
        }
        values[path] = {name: parameters[name].convert(wanted[name]) for name in wanted if name in parameters}
    return values


def describe(notebooks: Sequence[Path]) -> str:
    lines = []
    for path in notebooks:
        lines.append(title_of(path))
        lines += [f"    {p.name} = {p.default!r}  # {p.comment}" for p in parameters_of(path).values()]
    return "\n".join(lines)
