"""Lenses, or filter functions: the values along which Mapper keeps rows apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash._utils.errors import InputError, check_choice
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.tasks import Outcome

LensChoice = str | ArrayLike
#: A lens is clipped half of this central range beyond it, or one outlier would squeeze all other
#: rows into a single interval.
CENTRAL_QUANTILES = (0.005, 0.995)


@dataclass(frozen=True, eq=False)
class Lens:
    values: Floats
    #: A lens of classes gives each class an interval of its own.
    classes: int | None = None


def make_lenses(
    choices: Sequence[LensChoice], dataset: Dataset, points: Floats, search: Mask
) -> list[Lens]:
    """Make a lens of each choice: a built-in name, a column, or an array with a value per row."""
    if isinstance(choices, str) or not 0 < len(choices) <= 6:
        raise InputError("lenses must be a list of one to six names or arrays.", option="lenses")
    outcome, columns = dataset.outcome, dataset.columns
    of_outcome = _of_outcome(outcome)

    def make(choice: LensChoice) -> Lens:
        if not isinstance(choice, str):
            values, size = np.asarray(choice), dataset.table_size
            if values.shape != (size,) or values.dtype.kind not in "biuf":
                raise InputError(f"A lens needs one number for each of the {size:,} rows.")
            return _lens("custom", values[dataset.positions].astype(float), search)
        check_choice("A lens", choice, lens_names(dataset))
        if choice == "pc1":
            return _lens(choice, _first_component(points, search), search)
        if choice in of_outcome:
            return _lens(choice, of_outcome[choice], search, choice in outcome.label_columns)
        return _lens(choice, columns[choice], search, columns.variable(choice).kind == "category")

    return [make(choice) for choice in choices]


def lens_names(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys(["pc1", *_of_outcome(dataset.outcome), *dataset.columns.places]))


def _of_outcome(outcome: Outcome) -> dict[str, Floats]:
    own = {"error": outcome.error, "loss": outcome.loss, "prediction": outcome.prediction}
    return own | outcome.paper_lenses()


def _first_component(points: Floats, fit: Mask) -> Floats:
    from sklearn.utils.extmath import randomized_svd

    sample = points[subsample(np.flatnonzero(fit))]
    direction = randomized_svd(sample - sample.mean(axis=0), 1, random_state=0)[2][0]
    return (points @ direction).astype(float)


def _lens(name: str, values: Floats, search: Mask, are_classes: bool = False) -> Lens:
    seen = values[search & np.isfinite(values)]
    if not len(seen):
        raise InputError(f"The lens {name!r} has no values. Choose another.")
    values = np.where(np.isfinite(values), values, np.median(seen))
    if are_classes or np.isin(seen, [seen.min(), seen.max()]).all():
        classes, codes = np.unique(values, return_inverse=True)
        return Lens(codes.astype(float), len(classes))
    low, high = np.quantile(seen, CENTRAL_QUANTILES)
    reach = (high - low) / 2 or np.inf
    return Lens(np.clip(values, low - reach, high + reach))
