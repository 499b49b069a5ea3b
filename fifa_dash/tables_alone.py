"""The ways in for a table that needs no predictions."""

from dataclasses import fields, replace
from typing import Any

from fifa_dash.audit.labelled import labelled_dataset
from fifa_dash.audit.patterns import Patterns
from fifa_dash.audit.suspects import Suspects
from fifa_dash.audit.trials import HELD_OUT
from fifa_dash.data.dataset import Dataset
from fifa_dash.data.frames import Tables, as_frame
from fifa_dash.data.roles import Name, Names
from fifa_dash.data.setup import Setup
from fifa_dash.errors import check_choice
from fifa_dash.groups.discovery import READING, Progress, silent
from fifa_dash.remedies.training.plan import Plan
from fifa_dash.remedies.training.result import TrainingData


def select_training_data(
    table: Tables,
    *,
    category: Name = None,
    event: Name = None,
    inputs: Names = None,
    components: int | None = None,
    cut: float | None = None,
    choose: object = None,
    progress: Progress = silent,
    **setup: Any,
) -> TrainingData:
    """Cluster the categories of a table of sensor readings by how they behave in normal running.

    Parameters
    ----------
    table
        As for `analyze`. It needs no predictions.
    category, event
        The columns of the product's grade, and of the events that a model is to foretell. Both
        are guessed from their names. Without events, every row is normal.
    inputs
        The sensors. The default is every other numeric column.
    components
        The principal components of the covariance matrices that are kept, by default 2.
    cut, choose
        The distance up to which categories join, by default in the tree's widest gap, unless that
        could be noise; and a category whose cluster is chosen, in place of the largest.
    setup
        `time`, `ignore`, `leave_out`, `gaps` and the reader's options, as for `analyze`.
    """
    _check_keywords(setup)
    given = {"category": category, "event": event, "inputs": inputs, "components": components}
    plan, reading = Plan().changed(**given, cut=cut, choose=choose), Setup.of(**setup)
    progress(READING)
    return TrainingData.of(as_frame(table, reading), reading, plan, progress)


def find_patterns(
    table: Tables,
    *,
    target: str = "truth",
    positive: object = None,
    granularity: int | str | None = None,
    split: str = HELD_OUT,
    progress: Progress = silent,
    **setup: Any,
) -> Patterns:
    """As `Analysis.patterns`, but it needs no predictions. `setup` is as for `analyze`."""
    dataset = _labelled(table, progress, setup)
    found = Patterns.of(dataset, None, progress, target, positive, granularity, split)
    return replace(found, notes=(*dataset.notes, *found.notes))


def suspect_labels(
    table: Tables,
    *,
    most: int | None = None,
    granularity: int | str | None = None,
    progress: Progress = silent,
    **setup: Any,
) -> Suspects:
    """As `Analysis.suspects`, but it needs no predictions. `setup` is as for `analyze`."""
    dataset = _labelled(table, progress, setup)
    found = Suspects.of(dataset, None, progress, most, granularity)
    return replace(found, notes=(*dataset.notes, *found.notes))


def _labelled(table: Tables, progress: Progress, setup: dict[str, Any]) -> Dataset:
    _check_keywords(setup)
    progress(READING)
    return labelled_dataset(table, **setup)


def _check_keywords(setup: dict[str, Any]) -> None:
    for name in setup:
        check_choice("A keyword", name, [each.name for each in fields(Setup)])
