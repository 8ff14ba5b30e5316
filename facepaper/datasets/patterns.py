"""Take labels from the photos' paths by a pattern such as ``{person}_{expression}_*``."""

import itertools
import re

import pandas as pd

from facepaper.datasets.files import clean_name
from facepaper.datasets.images import EXTENSION
from facepaper.datasets.labels import heading
from facepaper.datasets.problems import Problems

_TOKEN = re.compile(r"\{(?P<name>[^{}:/]*[^{}:/\s])\s*(?::(?P<width>[1-9]\d?))?\}|\*+|.", re.DOTALL)
_MAX_OPEN = 8  # parts of no fixed length


class Pattern:
    """``{name}`` is a label, ``{name:3}`` one of three characters, ``*`` any text and ``?`` one character.

    None of them crosses a slash. A name that is used twice must have the same value in both places.
    """

    def __init__(self, text: str) -> None:
        self.text, self.columns = text, list[str]()
        parts: list[tuple[str, ...]] = []  # each as regular expressions: the shortest match, then the longest
        for token in _TOKEN.finditer(clean_name(text.strip())):
            name = heading(token["name"] or "")
            if name in self.columns:
                parts.append((f"(?:\\{self.columns.index(name) + 1})",))
            elif name:
                self.columns.append(name)
                parts.append((f"([^/]{{{token['width']}}})",) if token["width"] else ("([^/]+?)", "([^/]+)"))
            elif token[0] in "{}":
                raise ValueError(f"The pattern {text!r} has a brace that is not part of a {{name}}.")
            else:
                wild = {"*": ("[^/]*?", "[^/]*"), "?": ("[^/]",)}
                parts.append(wild.get(token[0][0], (re.escape(token[0]),)))
        if not self.columns:
            raise ValueError(
                f"The pattern {text!r} names no label. Write it like {{person}}_{{expression}}_*."
            )
        if any(len(a) == len(b) == 2 for a, b in itertools.pairwise(parts)):
            raise ValueError(
                f"The pattern {text!r} has two parts of unknown length side by side. Put what separates them "
                "in between, or give a length: {person:3} is three characters, and ? is one."
            )
        if sum(len(part) == 2 for part in parts) > _MAX_OPEN:
            raise ValueError(f"The pattern {text!r} has more than {_MAX_OPEN} parts of unknown length.")
        self._ways = [re.compile("".join(way), re.IGNORECASE) for way in itertools.product(*parts)]

    def readings(self, path: str) -> list[tuple[str, ...]]:
        """The ways to read labels from a path, those with short labels first. Its extension is no label."""
        for text in (EXTENSION.sub("", path), path):
            if first := self._ways[0].fullmatch(text):
                if first.groups() == self._ways[-1].fullmatch(text).groups():  # type: ignore[union-attr]
                    return [first.groups()]
                matches = filter(None, (way.fullmatch(text) for way in self._ways))
                return list(dict.fromkeys(match.groups() for match in matches))
        return []

    def labels(self, names: list[str], problems: Problems) -> pd.DataFrame:
        """The labels of the photos that match, indexed by file.

        Mary_Ann_happy_1 can be read in several ways. The values of the names that can be read in only one
        decide between them. If no name is that clear, all are read with the shortest labels.
        """
        options = {name: found for name in names if (found := self.readings(name))}
        if not options:
            raise ValueError(
                f"The pattern {self.text!r} matches none of the {len(names):,} photos in {problems.source}, "
                f"such as {names[len(names) // 2]}. It must match the whole path, with a / for each folder."
            )
        clear = {value for found in options.values() if len(found) == 1 for value in enumerate(found[0])}
        rows = {}
        for name, found in options.items():
            support = [len(clear.intersection(enumerate(reading))) for reading in found]
            best = [reading for reading, count in zip(found, support, strict=True) if count == max(support)]
            if clear and len(best) > 1:
                ways = " or ".join(" + ".join(reading) for reading in best[:3])
                problems.add(name, f"can be read as {ways}; spell out more of the pattern, as in _????.jpg")
            rows[name] = best[0]
        return pd.DataFrame(list(rows.values()), list(rows), self.columns)


def ask_for_pattern(source: str, doubt: str, example: str) -> ValueError:
    """The error for labels that are unclear. It suggests a pattern of the example path's shape."""
    *folders, file = example.split("/")
    if folders:
        parts = ["*"] * (len(folders) - 2) + ["{person}", "{expression}"][: len(folders)]
        guess = "/".join([*parts, "*"])
    else:
        marks = re.findall(r"[-_. ]", EXTENSION.sub("", file))
        guess = "".join(map("".join, zip(["", *marks], ["{person}", "{expression}", "*"], strict=False)))
    return ValueError(
        f"The labels in {source} are unclear: {doubt}. Say where they are in a path such as {example}, "
        f'with a pattern of the form pattern="{guess}". Put each {{name}} where that label is, and * for '
        "what is to be ignored. Or add a labels.csv with the columns file, person and expression."
    )
