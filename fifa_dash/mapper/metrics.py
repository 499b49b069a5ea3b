"""Place rows as points, so that Euclidean distance between them is the chosen metric."""

from collections.abc import Collection

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash._utils.errors import check_choice
from fifa_dash.data.variables import Columns

METRICS = ("iqr", "variance")
#: Rarer categories than these get no axis of their own.
MOST_CATEGORIES = 20


def normalised_points(
    inputs: Columns, metric: str, fit: Mask, components: Collection[str] = ()
) -> Floats:
    """Divide each number by its interquartile range or its standard deviation on the `fit` rows.

    A category gets an axis of 0 and 1. A gap stands at the median, and has such an axis too.
    The `components` stay as they are, since they are made of values that were normalised already.
    """
    check_choice("metric", metric, METRICS)
    sample = subsample(np.flatnonzero(fit))
    axes: list[Floats | Mask] = []
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        gaps, seen = np.isnan(values), values[sample]
        seen = seen[~np.isnan(seen)]
        if variable.kind == "category":
            codes, counts = np.unique(seen, return_counts=True)
            axes += [values == code for code in codes[np.argsort(-counts)[:MOST_CATEGORIES]]]
        elif variable.name in components:
            axes.append(values)
        elif len(seen):
            low, median, high = np.quantile(seen, [0.25, 0.5, 0.75])
            # A column that is mostly one value has no interquartile range.
            spread = (high - low if metric == "iqr" else 0) or seen.std() or 1
            scaled = np.clip((values - median) / spread, -1e6, 1e6).astype(np.float32)
            scaled[gaps] = 0
            axes.append(scaled)
        if gaps.any():
            axes.append(gaps)
    return np.ascontiguousarray(np.array(axes, np.float32).T)
