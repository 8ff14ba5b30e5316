"""The semantic vector: from labels to numbers by eq. (7), and back by eq. (13) of Zhou 2009."""

import numpy as np

from facepaper.model import Codes


class SemanticCode:
    """One block of zeros with a single 1 for each label column, over the classes seen in training."""

    def __init__(self, codes: Codes) -> None:
        self.classes = {column: np.unique(values) for column, values in codes.items()}

    def vectors(self, codes: Codes) -> np.ndarray:
        """(n, total number of classes): eq. (7)."""
        return np.hstack([codes[column][:, None] == seen for column, seen in self.classes.items()]).astype(
            float
        )

    def labels(self, Y: np.ndarray) -> Codes:
        """The largest entry of each block: eq. (13)."""
        blocks = np.split(Y, np.cumsum([len(seen) for seen in self.classes.values()])[:-1], axis=1)
        return {
            column: seen[block.argmax(axis=1)]
            for (column, seen), block in zip(self.classes.items(), blocks, strict=True)
        }
