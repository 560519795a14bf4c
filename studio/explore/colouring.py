"""Colours for the values of a column, the same on screen and in print."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

# Petroff's ten (2021), chosen to stay apart for colour-blind readers; the greys come last.
CATEGORICAL = (
    "#3f90da", "#ffa90e", "#bd1f01", "#832db6", "#92dadd",
    "#a96b59", "#e76300", "#b9ac70", "#717581", "#94a4a2",
)  # fmt: skip
MISSING = "#f0c3d4"  # not grey, because images outside the selection are grey
RAMP = "viridis"
_SHADES = 32


@dataclass(frozen=True)
class Colouring:
    """`values` gives each image's position in `texts` and `colours`, whose last entries mean "no value"."""

    values: np.ndarray
    texts: list[str]
    colours: list[str]
    limits: tuple[float, float] | None = None  # of the colour ramp, if the column is continuous

    @property
    def classes(self) -> int:
        return len(self.texts) - 1

    @property
    def any_missing(self) -> bool:
        return bool((self.values == self.classes).any())

    @property
    def repeats(self) -> bool:
        return self.limits is None and self.classes > len(CATEGORICAL)

    def expanded(self, indices: np.ndarray, count: int) -> "Colouring":
        """For a whole collection of `count` images. Any not at `indices` gets a value past the last text."""
        values = np.full(count, len(self.texts))
        values[indices] = self.values
        return replace(self, values=values)

    @classmethod
    def of(cls, column: pd.Series, continuous: bool | None = None) -> "Colouring":
        numeric = pd.api.types.is_numeric_dtype(column)
        if continuous is None:
            continuous = numeric and column.nunique() > len(CATEGORICAL)
        numbers = column.to_numpy(float, na_value=np.nan) if continuous else np.empty(0)
        if (finite := np.isfinite(numbers)).any():
            # A few far values would otherwise leave all the others one colour.
            low, high = np.percentile(numbers[finite], [1, 99], method="nearest")
            if low == high:
                low, high = numbers[finite].min(), numbers[finite].max()
            decimals = max(0, 2 - int(np.floor(np.log10(high - low)))) if high > low else 3
            values, distinct = pd.factorize(np.where(finite, numbers.round(decimals), np.nan), sort=True)
            shades = ((distinct - low) / ((high - low) or 1) * (_SHADES - 1)).round().clip(0, _SHADES - 1)
            colours, limits = np.array(ramp())[shades.astype(int)].tolist(), (float(low), float(high))
        else:
            values, distinct = pd.factorize(column if numeric else column.astype("string"), sort=True)
            turns = np.arange(len(distinct))
            if len(distinct) > len(CATEGORICAL):  # A long legend lists the commonest, which must differ.
                turns = np.argsort(-np.bincount(values[values >= 0]), kind="stable").argsort()
            colours, limits = [CATEGORICAL[turn % len(CATEGORICAL)] for turn in turns], None
        texts = [f"{each:.15g}" if isinstance(each, float) else str(each) for each in distinct]
        return cls(
            np.where(values < 0, len(texts), values), [*texts, "no value"], [*colours, MISSING], limits
        )


def ramp() -> list[str]:
    from matplotlib import colormaps, colors

    return [colors.to_hex(colour) for colour in colormaps[RAMP](np.linspace(0, 1, _SHADES))]
