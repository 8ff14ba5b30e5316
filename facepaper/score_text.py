"""How a measured score reads in a table."""

import numpy as np
import pandas as pd


def as_text(scores: pd.DataFrame) -> pd.Series:
    """Each row's ``measured`` and ``spread``, such as "95.3 ± 1.4".

    Figures below 10 get two decimals, and counts none.
    """

    def text(measured: float, spread: float, unit: str) -> str:
        if np.isnan(measured):
            return "not applicable"
        decimals = 0 if unit == "count" else 1 if abs(measured) >= 10 else 2
        return f"{measured:.{decimals}f}" + ("" if np.isnan(spread) else f" ± {spread:.{decimals}f}")

    rows = scores.reindex(columns=["measured", "spread", "unit"]).astype({"measured": float, "spread": float})
    return pd.Series([text(*row) for row in rows.to_numpy(object)], scores.index, dtype=object)
