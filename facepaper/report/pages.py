"""Turns an executed notebook into HTML that needs no network and no script: equations become MathML."""

import json
import re
from collections.abc import Collection, Iterator
from html import escape, unescape
from pathlib import PurePosixPath
from urllib.parse import quote, unquote

import pypandoc
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from facepaper.report.sources import Json, source_of, tags_of


def notebook_html(notebook: Json, pages: Collection[str]) -> str:
    """The body of a notebook's page. ``pages`` are the notebooks that it can link to."""
    cells = [piece for cell in notebook["cells"] for piece in _pieces(cell)]
    document = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    # Without raw_html, a label that reaches Markdown stays text.
    html = pandoc(document, "ipynb-raw_html", "html5", "--mathml")

    def link(found: re.Match[str]) -> str:
        stem = PurePosixPath(unquote(unescape(found[1]))).name
        return f'<a href="{quote(stem)}.html{found[2]}">{found[3]}</a>' if stem in pages else found[3]

    return re.sub(r'<a href="([^":]*)\.ipynb((?:#[^"]*)?)"[^>]*>(.*?)</a>', link, html, flags=re.S)


def pandoc(text: str, source: str, target: str, *options: str) -> str:
    arguments = ["--wrap=none", "--columns=9999", "--sandbox", "--quiet", *options]
    return pypandoc.convert_text(text, target, source, extra_args=arguments, verify_format=False)


def _pieces(cell: Json) -> Iterator[Json]:
    """The cell as Markdown cells, for pandoc to convert, and as finished HTML, for it to pass on."""
    source, tags = source_of(cell), tags_of(cell)
    if cell["cell_type"] == "markdown":
        yield _markdown(source)
    elif cell["cell_type"] == "code" and source.strip():
        coloured = highlight(source, PythonLexer(), HtmlFormatter(nowrap=True))
        code = f'<pre class="python"><code>{coloured.rstrip()}</code></pre>'
        if "solution" in tags:
            code = f"<details><summary>Solution</summary>{code}</details>"
        yield _html(f'<div class="code">{code}</div>')
        shown = (output for output in cell["outputs"] if output.get("ename") != "SystemExit")  # from stop_if
        yield from (_output(output, "code" if "check" in tags else "") for output in shown)


def _output(output: Json, kind: str) -> Json:
    data = output.get("data", {})
    if "image/png" in data or "image/jpeg" in data:
        mime = "image/png" if "image/png" in data else "image/jpeg"
        html = f'<img alt="Figure" src="data:{mime};base64,{escape(data[mime].strip())}">'
    elif "text/html" in data or "image/svg+xml" in data:
        html = re.sub(
            r"<style scoped>.*?</style>", "", data.get("image/svg+xml") or data["text/html"], flags=re.S
        )
    elif "text/markdown" in data or "text/latex" in data:
        return _markdown(data.get("text/markdown") or data["text/latex"])
    else:
        text = output.get("text") or data.get("text/plain") or output.get("evalue", "")
        html = f"<pre>{escape(re.sub(_COLOUR_CODE, '', text).rstrip())}</pre>"
    return _html(f'<div class="output {output.get("name", "")} {kind}">{html}</div>')


_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")


def _markdown(text: str) -> Json:
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def _html(text: str) -> Json:
    return {
        "cell_type": "raw",
        "metadata": {"format": "text/html", "raw_mimetype": "text/html"},
        "source": text,
    }
