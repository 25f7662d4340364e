"""Comparing what was found with a truth."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
# Scores, and p-values from a tool that has a test.
Found = tuple[Array, Array | None]


def auroc(scores: ArrayLike, linked: ArrayLike) -> float:
    """The chance that a link outscores a non-link, with ties as half."""
    values, is_link = np.asarray(scores, dtype=float), np.asarray(linked, dtype=bool)
    others = np.sort(values[~is_link])
    below, not_above = (np.searchsorted(others, values[is_link], side) for side in ("left", "right"))
    return float((below + not_above).mean() / (2 * len(others)))


@dataclass(frozen=True)
class Calls:
    """The significant pairs, true and false, and the links that there are."""

    true: int = 0
    false: int = 0
    links: int = 0

    def __add__(self, other: "Calls") -> "Calls":
        return Calls(self.true + other.true, self.false + other.false, self.links + other.links)

    @property
    def false_share(self) -> float:
        """0 if nothing is significant, as in the definition of the false discovery rate."""
        return self.false / max(1, self.true + self.false)

    @property
    def power(self) -> float:
        return self.true / self.links
