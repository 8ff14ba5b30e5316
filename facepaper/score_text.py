"""How a measured score reads in a table."""

import numpy as np
import pandas as pd


def as_text(scores: pd.DataFrame) -> pd.Series:
    """Each row's ``measured`` and ``spread``, such as "95.3 ± 1.4"; figures below 10 get two decimals."""

    def text(measured: float, spread: float) -> str:
        if np.isnan(measured):
            return "not applicable"
        decimals = 1 if abs(measured) >= 10 else 2
        return f"{measured:.{decimals}f}" + ("" if np.isnan(spread) else f" ± {spread:.{decimals}f}")

    pairs = scores[["measured", "spread"]].to_numpy(float)
    return pd.Series([text(*pair) for pair in pairs], scores.index, dtype=object)
