"""The paper's layer (sections 2.3.3, 2.8.1 and 2.9.1)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.outcome.predictions import Output, Reading
from fifa_dash.data.outcome.tasks import Outcome, mean
from fifa_dash.features.correction.bounds import Bounds
from fifa_dash.features.correction.classifiers import fitted
from fifa_dash.features.correction.layer import Fix, Layer, Linear, Part
from fifa_dash.features.correction.operating_point import OperatingPoint
from fifa_dash.features.correction.subjects import Subject
from fifa_dash.groups.search.communities import FEWEST_ROWS
from fifa_dash.stats.design import Design

GRID = (0.001, 0.01, 0.1, 1.0, 10.0, 100.0, 1_000.0)


def paper_layers(
    dataset: Dataset,
    pool: Mask,
    subjects: Sequence[Subject],
    accuracy: float | None = None,
    grid: Sequence[float] = GRID,
    point: OperatingPoint = OperatingPoint(),  # noqa: B008
) -> list[Layer]:
    """One per C, fitted on the rows of `pool`. A classifier's groups must be below `accuracy`."""
    from sklearn.linear_model import LogisticRegression

    outcome = dataset.outcome
    output = Output.of(dataset)
    rows = subsample(np.flatnonzero(pool), 30_000)
    design = Design.of(dataset, rows, is_plain=True)
    matrix = np.ascontiguousarray(design.matrix(Reading(dataset, output), rows))
    bar = 1 - mean(outcome.error) if accuracy is None else accuracy
    columns = []
    for subject in subjects:
        inside, part = subject.members[rows], _part(subject, outcome, bar, point)
        if not inside.any() or inside.all():
            part = replace(part, fix=None, remark="There is no rest to tell it from.")
        # Each C starts from the one before.
        model, parts = LogisticRegression(solver="newton-cholesky", warm_start=True), []
        for strength in grid if part.fix else ():
            fitted(model.set_params(C=strength), matrix, inside)
            classified = replace(part, classifier=Linear.of(model.intercept_, model.coef_))
            parts.append(_qualified(classified, rows[model.predict(matrix)], outcome, point))
        columns.append(parts or [part] * len(grid))
    by_c = (tuple(each[c] for each in columns) for c in range(len(grid)))
    return [Layer(output, design, parts, point, Bounds.of(outcome)) for parts in by_c]


def _part(subject: Subject, outcome: Outcome, bar: float, point: OperatingPoint) -> Part:
    members, size = subject.members, formatting.count(int(subject.members.sum()), "row")
    if members.sum() < FEWEST_ROWS:
        return Part(subject.name, size, remark=f"It has fewer than {FEWEST_ROWS} rows.")
    error = mean(outcome.error[members])
    if outcome.signed:
        about = f"{size} with a mean error of {outcome.show_error(error)}"
        return Part(subject.name, about, Fix(Linear((error,))))
    true = _cheapest_class(outcome.truth[members], -1, point)
    return Part(
        subject.name,
        f"{size} of class '{outcome.variable.show(true)}'",
        Fix(Linear((0.0,)), (true,)) if 1 - error < bar else None,
        remark=f"Its accuracy of {1 - error:.2%} is {'not ' * (1 - error >= bar)}below {bar:.2%}.",
    )


def _cheapest_class(truth: Floats, predicted: int, point: OperatingPoint) -> int:
    """As one answer for all of these rows. Without costs, it is the commonest."""
    classes, sizes = np.unique(truth.astype(int), return_counts=True)
    return int(point.decide(np.log(sizes)[None], classes, np.array([predicted]))[0])


def _qualified(part: Part, picked: Ints, outcome: Outcome, point: OperatingPoint) -> Part:
    """The rows that its classifier picks must err as the group does."""
    assert part.fix is not None
    if not len(picked):
        return Part(part.name, part.about, remark="Its classifier picks no row.")
    if not outcome.signed:
        (true,) = part.fix.classes
        changed = outcome.take(picked[outcome.prediction[picked] != true])
        if point.costs and len(changed.truth):
            predicted = int(np.bincount(changed.prediction.astype(int)).argmax())
            if _cheapest_class(changed.truth, predicted, point) != true:
                remark = "The rows that it would change cost less as they are."
                return Part(part.name, part.about, remark=remark)
        return part
    own, found = part.fix.model.intercepts[0], mean(outcome.error[picked])
    remark = f"Its classifier picks rows with a mean error of {outcome.show_error(found)}: "
    if np.sign(found) != np.sign(own):
        return Part(part.name, part.about, remark=remark + "the sign condition fails.")
    if not abs(own - found) < abs(own):
        return Part(part.name, part.about, remark=remark + "the magnitude condition fails.")
    return replace(part, remark=remark + "sign and magnitude agree.")
