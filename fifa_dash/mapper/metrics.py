"""Place rows as points, so that Euclidean distance between them is the chosen metric."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, subsample
from fifa_dash._utils.errors import check_choice
from fifa_dash.data.variables import Columns
from fifa_dash.stats.design import Design, Feature, commonest_levels, median_and_scale

#: Among points, the commonest categories that get an axis, and the largest coordinate.
MOST_CATEGORY_AXES, LARGEST_COORDINATE = 20, 1e6


def normalised_points(
    inputs: Columns, metric: str, fit: Mask, components: Collection[str] = ()
) -> Floats:
    """Return the rows as float32 points, with each number scaled by its spread on the `fit` rows.

    The `components` are not scaled, since they are made of values that were normalised already.
    """
    check_choice("metric", metric, ("iqr", "variance"))
    sample, features = subsample(np.flatnonzero(fit)), []
    for variable, values in zip(inputs.variables, inputs.values, strict=True):
        seen, is_category = values[sample], variable.kind == "category"
        levels = commonest_levels(seen, MOST_CATEGORY_AXES) if is_category else []
        centre, scale = (0, 1) if variable.name in components else median_and_scale(seen, metric)
        # Without a value to scale by, a number is like an empty category: only its gaps count.
        variable = replace(variable, kind="category") if np.isnan(seen).all() else variable
        has_gaps = bool(np.isnan(values).any())
        features.append(Feature(variable, centre, scale, tuple(levels), has_gaps))
    design = Design.from_features(features)
    return np.ascontiguousarray(design.matrix(inputs, None, LARGEST_COORDINATE, np.float32))
