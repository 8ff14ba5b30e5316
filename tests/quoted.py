"""Tie each figure in a page's table to the recorded row that it quotes."""

import re
from pathlib import Path

from facepaper.scores import recorded, select

ROOT = Path(__file__).parents[1]


def doc_table(page, first_heading, number=0):
    """The rows of the page's table whose first heading is this, by their first cell: {row: [other cells]}."""
    text = (ROOT / page).read_text("utf-8").replace("**", "")
    tables = [
        [[cell.strip() for cell in line.strip("|").split("|")] for line in block.splitlines()]
        for block in re.findall(r"(?:^\|.*\n)+", text, re.M)
    ]
    table = [rows for rows in tables if rows[0][0] == first_heading][number]
    return {row[0]: row[1:] for row in table[2:]}


def figure(dataset, form="{:.1f} ± {:.1f}", detail="", **key):
    """One recorded row's ``measured`` and ``spread``, as a page prints them."""
    ((measured, spread),) = select(recorded(dataset), detail=detail, **key)[["measured", "spread"]].to_numpy()
    return form.format(measured, spread)
