"""Sets a report's pages as one PDF, with pandoc and Typst."""

import base64
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import typst
from bs4 import Tag

from facepaper.report.pages import pandoc, parse

_STYLE = Path(__file__).with_name("templates") / "style.typ"
_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp|svg)(?:\+xml)?;base64,(.*)", re.S)


def write_pdf(pages: Sequence[Path], path: Path) -> None:
    """Set the <main> of each HTML page. Several pages get a list of contents, and keep their links."""
    labels = {page.name: f"page-{number}" for number, page in enumerate(pages)}
    with tempfile.TemporaryDirectory() as scratch:
        parts = ["#outline(depth: 2)"] * (len(pages) > 1)
        for page in pages:
            html = parse(page.read_text(encoding="utf-8"))
            body = _as_typst(html.main or html, labels, Path(scratch))
            parts.append(f"#metadata(none) <{labels[page.name]}>\n{body}")
        source = Path(scratch, "report.typ")
        source.write_text(
            _STYLE.read_text(encoding="utf-8") + "\n#pagebreak()\n".join(parts), encoding="utf-8"
        )
        typst.compile(source, output=path)


def _as_typst(main: Tag, labels: dict[str, str], folder: Path) -> str:
    """Its images become files in ``folder``."""
    for tag in main.select("nav, .controls, .on-screen, style"):
        tag.decompose()
    for tag in main.select("[id], [data-frames]"):
        del tag["id"], tag["data-frames"]
    for image in main.select("img"):
        if found := _IMAGE.fullmatch(str(image.get("src"))):
            name = f"{len(list(folder.iterdir()))}.{found[1]}"
            (folder / name).write_bytes(base64.b64decode(found[2]))
            image["src"] = name
        else:
            image.decompose()
    for link in main.select("a:not([href^='http'])"):
        if label := labels.get(unquote(str(link.get("href")).partition("#")[0])):
            link["href"] = f"#{label}"
        else:
            link.unwrap()
    for line_break in main.select("table br"):
        line_break.replace_with("; ")  # or pandoc makes all the columns of that table equally wide
    return pandoc(str(main), "html-auto_identifiers-native_divs-native_spans", "typst")
