"""The patches that the taught pictures have at each place, and how far a new picture's patches are from them."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.answerers.taught.learned import Arrays, Floats, check_parts, stored
from insightsee_ros.answerers.taught.unusual.patches import COLOURS, FEATURES, Grid, Patches
from insightsee_ros.networks.dinov2 import WIDTH

DIMENSIONS = WIDTH // 2 + COLOURS

_AROUND = list(product(range(3), repeat=2))  # a place and its neighbours, in a grid that has a border of one
_STORED_AS = {"centre": "<f4", "whitening": "<f2", "codes": "i1", "scales": "<f4"}


@dataclass(frozen=True, eq=False)
class PatchBank:
    centre: Floats
    whitening: NDArray[np.float16]
    """It shrinks the directions in which patches vary among the taught pictures, as they do with the light."""
    codes: NDArray[np.int8]
    """(row, column, example, DIMENSIONS): whitened features, each divided by its scale."""
    scales: Floats
    """(row, column, example). Zero where the place has no such example."""

    @classmethod
    def read(cls, arrays: Arrays, prefix: str = "") -> "PatchBank":
        """Raises ValueError or LookupError."""
        bank = cls(**{name: arrays[prefix + name].astype(dtype, casting="equiv") for name, dtype in _STORED_AS.items()})
        check_parts(
            bank.centre.shape == (FEATURES,),
            bank.whitening.shape == (FEATURES, DIMENSIONS),
            bank.codes.shape == (*bank.scales.shape, DIMENSIONS),
            bank.scales.ndim == 3,
            bank.scales.size,
        )
        return bank

    def arrays(self, prefix: str = "") -> Arrays:
        return stored(self, _STORED_AS, prefix)

    @property
    def grid(self) -> Grid:
        return self.scales.shape[0], self.scales.shape[1]

    def distances(self, patches: Patches) -> Floats:
        """A squared distance for each place. It is NaN where this picture, or every taught one, shows nothing.

        A patch may match the examples of a neighbouring place, so that a small shift is no change. Then a thing that
        has gone would pass, because the floor that it leaves is like the floor beside it. So the examples of a place
        must also find a match near that place in the picture, and the worse of the two directions counts.
        """
        rows, columns = self.grid
        features = (patches.features.reshape(-1, FEATURES) - self.centre) @ self.whitening.astype(np.float32)
        padded = np.pad(features.reshape(rows, columns, -1), ((1, 1), (1, 1), (0, 0)))
        squares = np.where(np.pad(patches.visible, 1), np.square(padded).sum(axis=2), np.inf)
        from_examples = np.full((rows, columns), np.inf, np.float32)
        from_picture = np.full((rows + 2, columns + 2), np.inf, np.float32)
        for row in range(rows):  # so that only one row of the bank is unpacked at a time
            around = [np.s_[row + down, right : right + columns] for down, right in _AROUND]
            codes, scales = self.codes[row].astype(np.float32), self.scales[row][..., None]
            products = codes @ np.stack([padded[own] for own in around], axis=2)
            lengths = np.einsum("ced,ced->ce", codes, codes)[..., None]
            nearest = np.where(scales > 0, scales * (scales * lengths - 2 * products), np.inf).min(axis=1)
            for own, part in zip(around, nearest.T, strict=True):
                from_examples[row] = np.minimum(from_examples[row], part + squares[own])
                from_picture[own] = np.minimum(from_picture[own], part + squares[own])
        distances = np.maximum(from_examples, from_picture[1:-1, 1:-1]).clip(min=0)
        return np.where(np.isfinite(distances), distances, np.nan).astype(np.float32)
