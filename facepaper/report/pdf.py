"""Sets a report's pages as one PDF, with pandoc and Typst."""

import base64
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import typst

from facepaper.report.pages import pandoc

_STYLE = Path(__file__).with_name("templates") / "style.typ"


def write_pdf(pages: Sequence[Path], path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        parts = [_as_typst(page.read_text(encoding="utf-8"), Path(scratch)) for page in pages]
        source = Path(scratch, "report.typ")
        source.write_text(
            _STYLE.read_text(encoding="utf-8") + "\n#pagebreak()\n".join(parts), encoding="utf-8"
        )
        typst.compile(source, output=path)


def _as_typst(html: str, folder: Path) -> str:
    """The page's <main>, without links to other pages. Its figures become files in ``folder``."""

    def as_file(tag: re.Match[str]) -> str:
        if not (image := re.search(r'src="data:image/(png|jpeg);base64,([^"]*)"', tag[0])):
            return ""
        name = f"{len(list(folder.iterdir()))}.{image[1]}"
        (folder / name).write_bytes(base64.b64decode(image[2]))
        return f'<img src="{name}">'

    html = re.sub(r"<img [^>]*>", as_file, html[html.index("<main>") :])
    html = re.sub(r'<a href="(?!https?:)[^"]*"[^>]*>(.*?)</a>', r"\1", html, flags=re.S)
    html = html.replace("<br>", "; ")  # or pandoc makes all the columns of that table equally wide
    return pandoc(html, "html-auto_identifiers-native_divs", "typst")
