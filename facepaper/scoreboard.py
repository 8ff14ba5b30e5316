"""Each published figure beside the recorded one."""

import pandas as pd

from facepaper.score_text import as_text
from facepaper.scores import KEY, headlines, provenance, published, recorded, select


def scoreboard(paper: str) -> pd.DataFrame:
    """For "zhou2009" or "zhao2006", as text."""
    table = select(published()[[*KEY, "published"]], paper=paper).merge(headlines(recorded()), on=KEY)
    columns = {
        "published": table["published"].map("{:g}".format),
        "recorded": as_text(table),
        "recorded on": [provenance(name)["dataset"] for name in table["dataset"]],
    }
    return table[KEY[1:]].assign(**columns).set_index(KEY[1:])
