"""Sets a report's pages as one PDF, with pandoc and Typst."""

import base64
import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

import typst
from bs4 import Tag
from PIL import Image

from facepaper.report.pages import pandoc, parse

_STYLE = Path(__file__).with_name("templates") / "style.typ"


def write_pdf(pages: Sequence[Path], path: Path) -> None:
    """Set the <main> of each HTML page. Several pages get a list of contents, and keep their links."""
    labels = {page.name: f"page-{number}" for number, page in enumerate(pages)}
    with tempfile.TemporaryDirectory() as scratch:
        parts = ["#text(9pt, columns(2, outline(depth: 2)))"] * (len(pages) > 1)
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
    for tag in main.select("nav, .controls, .on-screen, template, style"):
        tag.decompose()
    for tag in main.select("[id]"):
        del tag["id"]
    for image in main.select("img"):
        try:
            image["src"] = _as_file(str(image.get("src")), folder / str(len(list(folder.iterdir()))))
        except (OSError, ValueError):
            image.replace_with("[An image that cannot be shown]")
    for link in main.select("a:not([href^='http'])"):
        if label := labels.get(unquote(str(link.get("href")).partition("#")[0])):
            link["href"] = f"#{label}"
        else:
            link.unwrap()
    for line_break in main.select("table br"):
        line_break.replace_with("; ")  # or pandoc makes all the columns of that table equally wide
    return pandoc(str(main), "html-auto_identifiers-native_divs-native_spans", "typst")


def _as_file(address: str, stem: Path) -> str:
    """Typst reads few formats, and goes by the suffix."""
    kind, encoded = address.split(";base64,")
    content = base64.b64decode(encoded)
    if "svg" in kind:
        (path := stem.with_suffix(".svg")).write_bytes(content)
    elif (image := Image.open(io.BytesIO(content))).format in ("PNG", "JPEG"):
        image.load()
        (path := stem.with_suffix(f".{image.format}".lower())).write_bytes(content)
    else:
        image.convert("RGBA").save(path := stem.with_suffix(".png"))
    return path.name
