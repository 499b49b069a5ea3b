"""From a `Drift` and a network to the `Updates`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fifa_dash._utils import formatting
from fifa_dash._utils.arrays import Floats, Ints, Mask
from fifa_dash._utils.errors import InputError, check_choice, check_integer
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.data.criteria import several
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.drift.alarm import Alarm, are_wild, of_wild
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.update.cleaned import CleanedModel
from fifa_dash.features.update.layering import Layering
from fifa_dash.features.update.methods import METHODS, Examples, NoUpdate, Updater, Version
from fifa_dash.features.update.models import UNTAKEN, Model
from fifa_dash.features.update.replay import Replay
from fifa_dash.features.update.result import Updates
from fifa_dash.features.update.scores import CORRECTION, NO_UPDATE, YOURS, Line
from fifa_dash.features.update.surrogate import stand_in

MOST_INPUTS, MOST_BATCH_SIZES = 300, 4


def compare_updates(
    drift: Drift,
    estimator: Any,
    batches: int | Sequence[int],
    when: str,
    seed: int,
    progress: Progress,
) -> Updates:
    sizes = _checked(drift, batches, when)
    dataset, timeline, reference = drift.dataset, drift.timeline, drift.whole.reference.rows
    estimator = estimator.estimator if isinstance(estimator, CleanedModel) else estimator
    model = None if estimator is None else Model.given(estimator, dataset)
    if (width := len(model.inputs if model else dataset.roles.inputs)) > MOST_INPUTS:
        raise InputError(f"An update takes up to {MOST_INPUTS} inputs, and there are {width:,}.")
    with one_thread():
        if model is None:
            progress("Training a stand-in network")
            model, reference = stand_in(dataset, reference, seed)
        features = model.features(model.table_of(dataset))
        usable = np.all(np.isfinite(features), axis=1)
        is_wild = are_wild(dataset.outcome, np.arange(dataset.size))
        # Several in a row are a failure of the model, and that is what updates are for.
        is_wild &= timeline.periods.counts(is_wild)[timeline.periods.of_row] <= 2
        examples = Examples(model, features, *model.targets(dataset.outcome.truth))
        replay = Replay(timeline, usable & ~is_wild, when)
        if not (replay.scored.any() and usable[reference].any()):
            raise InputError(f"Every reference or later row has {UNTAKEN}.")
        original, unchanged = NoUpdate(examples), np.full(dataset.size, np.nan)
        for rows in np.array_split(np.flatnonzero(usable), usable.sum() // 50_000 + 1):
            unchanged[rows] = original.predict(rows)
        own = dataset.outcome.with_predictions(unchanged)
        watch = replace(drift.watch, reference_error=None) if model.is_stand_in else drift.watch
        alarm = Alarm.of(watch, own, reference[usable[reference]])
        is_apart = model.is_stand_in or _differs(model, dataset, unchanged, usable)
        given = dataset.outcome.prediction
        lines = [Line(NO_UPDATE, None, "No update", unchanged, original.versions, unchanged)]
        for batch in sizes:
            updaters: dict[str, Updater] = {name: kind(examples) for name, kind in METHODS.items()}
            for method, updater in (updaters | {CORRECTION: Layering(dataset, seed)}).items():
                name = f"{method.capitalize()}, {formatting.count(batch, _noun(drift))}"
                progress(stage := f"Replaying: {name}")
                bell, baseline = (
                    (timeline.alarm, given) if method == CORRECTION else (alarm, unchanged)
                )
                predictions = replay.run(updater, bell, batch, partial(progress, stage))
                lines.append(Line(method, batch, name, predictions, updater.versions, baseline))
    lines += [Line(YOURS, None, "Your model", given, [Version()], given)] * is_apart
    # Each stands below the line that its cut is against.
    lines.sort(key=lambda line: {YOURS: 1, CORRECTION: 2}.get(line.method, 0))
    notes = _notes(drift, model, alarm, usable, is_apart, when)
    if is_wild.any():
        notes += (f"The replay leaves out {of_wild(dataset.positions[is_wild])}",)
    return Updates(drift, model, replay, alarm, lines, seed, drift.title, drift.files, notes)


def _checked(drift: Drift, batches: int | Sequence[int], when: str) -> list[int]:
    check_choice("when", when, ("alarm", "batch"))
    sizes = list(dict.fromkeys(check_integer("A batch size", each, 1) for each in several(batches)))
    check_integer("The number of batch sizes", len(sizes), 1, MOST_BATCH_SIZES)
    if not drift.follows_reference:
        raise InputError("A replay needs rows after the reference. Choose one that ends earlier.")
    return sizes


def _noun(drift: Drift) -> str:
    return drift.timeline.periods.noun.replace("batch", "period")


def _differs(model: Model, dataset: Dataset, predictions: Floats, usable: Mask | Ints) -> bool:
    """From the table's predictions, by more than their rounding."""
    outcome = dataset.outcome
    apart = outcome.mean(replace(outcome, truth=predictions).absolute_error, usable)
    usual = outcome.mean(outcome.absolute_error) + 1e-9 * outcome.mean(np.abs(outcome.truth))
    if apart > 2 * usual and not hasattr(model.estimator, "feature_names_in_"):
        raise InputError(
            "The model's predictions are far from the table's. It was given "
            f"{formatting.names(each.name for each in model.inputs)}, in that order. "
            "Give the analysis its columns, in its order, as inputs=."
        )
    return bool(apart > usual / 10)


def _notes(
    drift: Drift, model: Model, alarm: Alarm, usable: Mask, is_apart: bool, when: str
) -> tuple[str, ...]:
    notes = []
    if model.is_stand_in:
        limit = drift.dataset.outcome.show_size(alarm.limit)
        notes.append(
            "The network is a stand-in, not your model. It learnt the truth from four fifths of "
            f"the reference, and its error on the other fifth sets its own limit of {limit}."
        )
    elif is_apart:
        notes.append("The network does not give the table's predictions, which are 'Your model'.")
    if when == "alarm":
        notes.append("Once the alarm has rung, the ensemble gains a member after every batch.")
    if is_apart:
        notes.append("The correction layer lies on your model, and its cut is against that.")
    if lost := int((~usable).sum()):
        notes.append(f"Left out {formatting.count(lost, 'row')} with {UNTAKEN}.")
    return tuple(notes)
