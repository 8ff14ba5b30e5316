"""Each meeting's hand-out and slides, as PDFs made from the notebooks' prose and stored figures."""

import base64
import itertools
import json
import re
import tempfile
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from facepaper.cli.material.assignments import find_assignments
from facepaper.report.sources import Json, find_notebooks, read_notebook, source_of, tags_of
from facepaper.support.locations import COURSE

# The kinds of piece that each document shows. Each is a function in its style, in course/styles.
_SHOWN = {
    "handout": {"cover", "opening", "formula", "picture", "predict", "exercise", "assignment"},
    "slides": {
        "cover",
        "opening",
        "formula",
        "picture",
        "predict",
        "reveal",
        "sequel",
        "summary",
        "assignment",
    },
}


class Piece(NamedTuple):
    """One slide, or one block of a hand-out. ``body`` is Markdown, or a PNG."""

    kind: str
    title: str
    body: str | bytes


def meetings() -> list[Json]:
    """The title, notebooks, assignment and aim of each meeting."""
    return tomllib.loads((COURSE / "meetings.toml").read_text(encoding="utf-8"))["meeting"]


def missing_pdfs(handouts: Path, slides: Path) -> dict[Path, bytes]:
    """The hand-outs and slides that these folders lack."""
    jobs = {
        path: (style, number, meeting)
        for style, folder in {"handout": handouts, "slides": slides}.items()
        for number, meeting in enumerate(meetings(), 1)
        if not (path := folder / f"meeting-{number}.pdf").exists()
    }
    with ThreadPoolExecutor() as pool:
        return dict(zip(jobs, pool.map(lambda job: _pdf(*job), jobs.values()), strict=True))


def pieces_of(path: Path) -> Iterator[Piece]:
    """What a room needs of a notebook.

    The outputs that answer a ``predict`` cell are a "reveal". Later figures, which may too, are a "sequel".
    """
    first, *cells = read_notebook(path)["cells"]
    heading, *lead = _paragraphs(first)
    title, predicted, figure = heading.lstrip("# "), False, "picture"
    yield Piece("opening", title, "\n\n".join(lead[: 2 if lead[0].endswith(":") else 1]))
    for is_code, run in itertools.groupby(cells, lambda cell: cell["cell_type"] == "code"):
        if is_code:
            outputs = [output for cell in run for output in cell["outputs"]]
            shown = _figures(outputs) or (_printed(outputs) if predicted else [])
            yield from (Piece("reveal" if predicted else figure, title, body) for body in shown)
            figure = "sequel" if predicted else figure
            continue
        for cell in run:
            predicted, padded = "predict" in tags_of(cell), ["", *_paragraphs(cell), ""]
            if predicted or "exercise" in tags_of(cell):
                yield Piece("predict" if predicted else "exercise", title, source_of(cell))
                continue
            for before, text, after in zip(padded, padded[1:], padded[2:], strict=False):
                if text.startswith("#"):
                    title = text.lstrip("# ")
                elif text.startswith("$$") or (text.startswith("|") and "$" in text):  # or a table of steps
                    remark = "" if after.endswith(":") else _prose(after)  # else it leads to the next one
                    yield Piece("formula", title, "\n\n".join([_prose(before), text, remark]))
                elif before == "## What you learned":
                    yield Piece("summary", title, text)


def _pdf(style: str, number: int, meeting: Json) -> bytes:
    import typst

    from facepaper.report.pages import pandoc

    heading, *brief = _paragraphs(read_notebook(find_assignments()[meeting["assignment"]])["cells"][0])
    pieces = [
        Piece("cover", f"Meeting {number}: {meeting['title']}", f"Afterwards you can {meeting['aim']}."),
        *(piece for path in find_notebooks(meeting["notebooks"]) for piece in pieces_of(path)),
        Piece("assignment", heading.lstrip("# "), "\n\n".join(brief)),
    ]
    with tempfile.TemporaryDirectory() as scratch:
        shown = [piece for piece in pieces if piece.kind in _SHOWN[style]]
        markdown = "\n\n".join(_call(piece, Path(scratch, f"{i}.png")) for i, piece in enumerate(shown))
        source = Path(scratch, "main.typ")
        rules = (COURSE / "styles" / f"{style}.typ").read_text(encoding="utf-8")
        source.write_text(rules + pandoc(markdown, "commonmark_x", "typst"), encoding="utf-8")
        return typst.compile(source, ignore_system_fonts=True)


def _call(piece: Piece, figure: Path) -> str:
    """Markdown in which the piece is a call of its kind's Typst function."""

    def raw(code: str) -> str:
        return f"```{{=typst}}\n{code}\n```"

    if isinstance(piece.body, bytes):
        figure.write_bytes(piece.body)
        body = raw(f'#image("{figure.name}")')
    else:
        body = re.sub(r"\[([^\]]*)\]\([^):]*\.ipynb[^)]*\)", r"\1", piece.body)  # paper has no links
    return "\n\n".join(
        [raw(f"#{piece.kind}({json.dumps(piece.title, ensure_ascii=False)})["), body, raw("]")]
    )


def _paragraphs(cell: Json) -> list[str]:
    return re.split(r"\n\s*\n", source_of(cell).strip())


def _prose(paragraph: str) -> str:
    return "" if paragraph.startswith(("#", "$$", "|")) else paragraph


def _figures(outputs: list[Json]) -> list[str | bytes]:
    bundles = (output.get("data", {}) for output in outputs)
    return [base64.b64decode("".join(data["image/png"])) for data in bundles if "image/png" in data]


def _printed(outputs: list[Json]) -> list[str | bytes]:
    texts = (
        "".join(output.get("text") or output.get("data", {}).get("text/plain", "")) for output in outputs
    )
    text = "\n".join(texts).rstrip()
    return [f"```\n{text}\n```"] if text else []
