"""The neurons of a layer whose activations set some rows apart."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fifa_dash._utils.arrays import Floats, Mask
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.embeddings import Embeddings
from fifa_dash.explain.comparison import check_rest
from fifa_dash.stats import ks
from fifa_dash.stats.multiple_testing import holm


@dataclass(frozen=True, eq=False)
class Neurons:
    dataset: Dataset
    #: Of the last layer that was asked for alone, since ranks are as large as the layer.
    _ranked: dict[str, ks.Ranks] = field(default_factory=dict)

    @property
    def layers(self) -> list[str]:
        embeddings = self.dataset.frame.embeddings
        return list(embeddings.projection.layers) if embeddings else []

    def checked(self, layer: str | None) -> str:
        """By default, the last."""
        if not self.layers:
            raise InputError("The analysis has no activations. Give embeddings= or model=.")
        check_choice("layer", layer := layer or self.layers[-1], self.layers)
        return layer

    def compare(self, layer: str, rows: Mask, other: Mask | None = None) -> pd.DataFrame:
        """One line per neuron, the most different first."""
        if other is None:
            check_rest(rows)
            if (ranks := self._ranked.get(layer)) is None:
                self._ranked.clear()
                ranks = self._ranked[layer] = ks.Ranks.of(self._values(layer, np.ones_like(rows)).T)
            shifts, other = ranks.shifts(rows), ~rows
        else:
            both = np.concatenate([self._values(layer, side) for side in (rows, other)])
            shifts = ks.Ranks.of(both.T).shifts(np.arange(len(both)) < rows.sum())
        signed = np.nan_to_num(shifts.signed_statistic)
        p_values = ks.p_values(np.abs(signed), shifts.present, shifts.other_present)
        silent = (self._embeddings.layer(layer) == 0)[self.dataset.positions]
        table = {
            "neuron": np.arange(len(signed)),
            "statistic": np.abs(signed),
            "p_value": p_values,
            "p_adjusted": holm(p_values),
            "direction": np.select([signed > 1e-12, signed < -1e-12], ["higher", "lower"], "same"),
            "silent": silent[rows].mean(axis=0),
            "other_silent": silent[other].mean(axis=0),
        }
        lines = pd.DataFrame(table)
        return lines.sort_values("statistic", ascending=False, kind="stable", ignore_index=True)

    @property
    def _embeddings(self) -> Embeddings:
        assert self.dataset.frame.embeddings is not None
        return self.dataset.frame.embeddings

    def _values(self, layer: str, rows: Mask) -> Floats:
        values, positions = self._embeddings.layer(layer), self.dataset.positions[rows]
        return values if len(positions) == len(values) else values[positions]
