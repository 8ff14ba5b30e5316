"""Headline scores beside the recorded and published ones: the tables of ``show_scores`` and of a report."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import NamedTuple

import pandas as pd

from facepaper.score_text import as_text
from facepaper.scores import KEY, PUBLISHED, RECORDED_RUN, THIS_RUN, side_by_side

_AUTHORS = {"zhou2009": "Zhou", "zhao2006": "Zhao"}
_ORDER = [THIS_RUN, RECORDED_RUN, PUBLISHED]  # the reader's own figures lead


class ScoreTable(NamedTuple):
    """One table or figure of a paper, or one experiment of ours."""

    name: str
    """Such as "Zhou Table 1"."""
    caption: str
    """The name, and what all the rows share: such as the metric and the protocol."""
    rows: pd.DataFrame
    """Text: a column that names the row, then one for each source."""
    kinds: list[str]
    """The kind of each source: one of ``scores.KINDS``."""
    notes: list[str]
    """What each source ran with."""

    @property
    def is_published(self) -> bool:
        """Whether a paper prints any of its figures."""
        return PUBLISHED in self.kinds

    def html(self) -> str:
        """The table with its caption and notes. Jupyter's MathJax is told to leave users' labels alone."""

        def line(tag: str, cells: Iterable[str]) -> str:
            classes = ["label", *(kind.replace(" ", "-") for kind in self.kinds)]
            pairs = zip(classes, cells, strict=True)
            return (
                "<tr>" + "".join(f'<{tag} class="{c}">{escape(text)}</{tag}>' for c, text in pairs) + "</tr>"
            )

        body = "\n".join(line("td", row) for row in self.rows.to_numpy())
        return (
            '<div class="scores tex2jax_ignore mathjax_ignore">'
            f"<table><caption>{escape(self.caption)}</caption>"
            f"<thead>{line('th', self.rows)}</thead>\n<tbody>{body}</tbody></table>"
            f"<p><small>{escape(' '.join(self.notes))}</small></p></div>"
        )

    def latex(self) -> str:
        """The same for a document that loads the package booktabs."""
        rows = self.rows.map(_as_latex).rename(columns=_as_latex)
        caption = _as_latex(" ".join([f"{self.caption}.", *self.notes]))
        return rows.to_latex(index=False, caption=caption, column_format="l" + "r" * len(self.kinds))

    def text(self) -> str:
        """The same for a terminal."""
        return "\n".join([self.caption, self.rows.to_string(index=False), *self.notes])


def score_tables(live: Mapping[str, pd.DataFrame], recorded: Iterable[str] = ()) -> list[ScoreTable]:
    """A table for each item that ``live`` measures. The arguments are those of ``scores.side_by_side``."""
    joined = side_by_side(live, recorded).fillna({"protocol": "", "settings": "", "unit": ""})
    printed = joined["measured"].map("{:g}".format)
    joined["text"] = as_text(joined).where(joined["kind"] != PUBLISHED, printed)
    measured = joined.loc[joined["kind"] == THIS_RUN, KEY].drop_duplicates()
    joined = measured.merge(joined).sort_values(
        "kind", key=lambda kind: kind.map(_ORDER.index), kind="stable"
    )
    return [_table(rows) for _, rows in joined.groupby(["paper", "item"], sort=False)]


def item_name(paper: str, item: str) -> str:
    """Such as "Zhou Table 1"."""
    return f"{_AUTHORS.get(paper, paper)} {item}".strip()


def _table(rows: pd.DataFrame) -> ScoreTable:
    first = rows.drop_duplicates(KEY).set_index(KEY, drop=False)
    name = item_name(*first.index[0][:2])
    words = pd.DataFrame(
        {
            "method": first["method"],
            "metric": first["metric"],
            "protocol": [row.protocol * (row.protocol not in row.metric) for row in first.itertuples()],
            "unit": first["unit"].map({"%": "in percent"}).fillna(""),  # other units are named in the metric
        }
    )
    varying = [column for column in words if words[column].nunique() > 1] or ["method"]
    shared = _joined(words.drop(columns=varying).iloc[0])
    table = pd.DataFrame(
        {_joined(name for name in varying if name != "unit"): words[varying].agg(_joined, axis=1)}
    )
    notes = ["± is a standard error."] * bool(rows["spread"].notna().any())
    for source, figures in rows.groupby("source", sort=False):
        table[source] = figures.groupby(KEY)["text"].agg(lambda texts: " / ".join(dict.fromkeys(texts)))
        notes += _conditions(str(source), figures.join(first["protocol"].rename("shown"), on=KEY))
    kinds = rows.drop_duplicates("source")["kind"].tolist()
    caption = f"{name}: {shared}" if shared else name
    return ScoreTable(name, caption, table.fillna("–").reset_index(drop=True), kinds, notes)


def _conditions(source: str, figures: pd.DataFrame) -> list[str]:
    """A sentence on the source's settings, and on its protocol where that is not the one shown."""
    protocols = figures["protocol"].where(figures["protocol"] != figures["shown"], "")
    conditions = pd.concat([protocols, figures["settings"]], axis=1).agg(_joined, axis=1)
    methods = figures.groupby(conditions, sort=False)["method"].unique()
    parts = [
        text if len(methods) == 1 else f"{text} for {_joined(names)}"
        for text, names in methods.items()
        if text
    ]
    return [f"{source[0].upper()}{source[1:]} ({'; '.join(parts)})."] if parts else []


def _joined(words: Iterable[str]) -> str:
    return ", ".join(filter(None, words))


def _as_latex(text: str) -> str:
    """pandas would escape the cells, but not the caption."""
    words = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "<": "textless"}
    words |= {">": "textgreater", "±": "textpm", "°": "textdegree"}
    codes = {sign: f"\\{word}{{}}" for sign, word in words.items()} | {
        sign: f"\\{sign}" for sign in "&%$#_{}"
    }
    return text.translate(str.maketrans(codes | {"–": "--"}))
