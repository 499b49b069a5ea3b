"""Compute the `Updates` from a `Drift` and a network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fifa_dash._utils.arrays import Floats, Mask, as_list
from fifa_dash._utils.errors import InputError, check_choice, check_integer
from fifa_dash._utils.formatting import count, names
from fifa_dash._utils.progress import Progress
from fifa_dash._utils.threads import one_thread
from fifa_dash.data.dataset import Dataset
from fifa_dash.features.drift.alarm import Alarm, are_outliers, describe_outliers
from fifa_dash.features.drift.result import Drift
from fifa_dash.features.update.cleaned import CleanedModel
from fifa_dash.features.update.methods import METHODS, CorrectionUpdater, Updater, Version
from fifa_dash.features.update.models import UNUSABLE, Model
from fifa_dash.features.update.replay import CORRECTION, NO_UPDATE, YOURS, Backtest, Replay
from fifa_dash.features.update.result import Updates
from fifa_dash.features.update.surrogate import fit_surrogate

MOST_INPUTS, MOST_BATCH_SIZES = 300, 4
#: The rows that the original network predicts at once.
CHUNK_ROWS = 50_000
#: More outliers in a period are kept: they are a failure of the model, which updates are for.
MOST_LONE_OUTLIERS = 2
#: In units of the table's mean absolute error, the distance from its predictions beyond which the
#: network is another model, and that beyond which unnamed inputs are taken to be out of order.
OTHER_MODEL, WRONG_INPUTS = 0.1, 2


def compare_updates(
    drift: Drift,
    estimator: Any,
    batches: int | Sequence[int],
    when: str,
    seed: int,
    progress: Progress,
) -> Updates:
    check_choice("when", when, ("alarm", "batch"))
    sizes = list(dict.fromkeys(check_integer("A batch size", each, 1) for each in as_list(batches)))
    check_integer("The number of batch sizes", len(sizes), 1, MOST_BATCH_SIZES)
    if not drift.follows_reference:
        raise InputError("A replay needs rows after the reference. Choose one that ends earlier.")
    dataset, timeline, reference = drift.dataset, drift.timeline, drift.overall.reference.rows
    outcome, periods, settings = dataset.outcome, timeline.periods, drift.settings
    estimator = estimator.estimator if isinstance(estimator, CleanedModel) else estimator
    model = None if estimator is None else Model.given(estimator, dataset)
    if (width := len(model.inputs if model else dataset.roles.inputs)) > MOST_INPUTS:
        raise InputError(f"An update takes up to {MOST_INPUTS} inputs, and there are {width:,}.")
    with one_thread():
        if model is None:
            progress("Training a stand-in network")
            model, reference = fit_surrogate(dataset, reference, seed)
            settings = replace(settings, reference_error=None)
        features = model.features(model.table_of(dataset))
        usable = np.all(np.isfinite(features), axis=1)
        outliers = are_outliers(outcome, np.arange(dataset.size))
        outliers &= periods.counts(outliers)[periods.of_row] <= MOST_LONE_OUTLIERS
        backtest = Backtest(timeline, usable & ~outliers, when)
        if not (backtest.scored.any() and usable[reference].any()):
            raise InputError(f"Every reference or later row has {UNUSABLE}.")
        unchanged, given = np.full(dataset.size, np.nan), outcome.prediction
        for rows in np.array_split(np.flatnonzero(usable), usable.sum() // CHUNK_ROWS + 1):
            unchanged[rows] = model.predictions(model.network(features[rows]))
        own = outcome.with_predictions(unchanged)
        alarm = Alarm.of(settings, own, reference[usable[reference]])
        is_other = model.is_stand_in or _is_other_model(model, dataset, unchanged, usable)

        def replay(method: str, updater: Updater, batch: int, own: Alarm, base: Floats) -> Replay:
            name = f"{method.capitalize()}, {count(batch, periods.noun.replace('batch', 'period'))}"
            progress(stage := f"Replaying: {name}")
            predictions = backtest.run(updater, own, batch, partial(progress, stage))
            return Replay(method, batch, name, predictions, updater.versions, base)

        # Each replay is listed below the one that is its baseline.
        original = [Version(members=(model.network,))]
        replays = [Replay(NO_UPDATE, None, "No update", unchanged, original, unchanged)]
        for batch in sizes:
            for method, kind in METHODS.items():
                updater = kind(model, features, outcome.truth)
                replays.append(replay(method, updater, batch, alarm, unchanged))
        if is_other:
            replays.append(Replay(YOURS, None, "Your model", given, [Version()], given))
        for batch in sizes:
            layer = CorrectionUpdater(dataset, seed)
            replays.append(replay(CORRECTION, layer, batch, timeline.alarm, given))
    notes = _notes(model, outcome.show_size(alarm.limit), usable, is_other, when)
    if outliers.any():
        notes += (f"The replay leaves out {describe_outliers(dataset.positions[outliers])}",)
    return Updates(drift, model, backtest, alarm, replays, seed, drift.title, drift.files, notes)


def _is_other_model(model: Model, dataset: Dataset, predictions: Floats, usable: Mask) -> bool:
    """Whether the network's predictions differ from the table's by more than rounding."""
    outcome = dataset.outcome
    distance = outcome.mean(replace(outcome, truth=predictions).absolute_error, usable)
    unit = outcome.mean(outcome.absolute_error) + 1e-9 * outcome.mean(np.abs(outcome.truth))
    if distance > WRONG_INPUTS * unit and not hasattr(model.estimator, "feature_names_in_"):
        raise InputError(
            "The model's predictions are far from the table's. It was given "
            f"{names(each.name for each in model.inputs)}, in that order. "
            "Give the analysis its columns, in its order, as inputs=."
        )
    return bool(distance > OTHER_MODEL * unit)


def _notes(model: Model, limit: str, usable: Mask, is_other: bool, when: str) -> tuple[str, ...]:
    notes = []
    if model.is_stand_in:
        notes.append(
            "The network is a stand-in, not your model. It learnt the truth from four fifths of "
            f"the reference, and its error on the other fifth sets its own limit of {limit}."
        )
    elif is_other:
        notes.append("The network does not give the table's predictions, which are 'Your model'.")
    if when == "alarm":
        notes.append("Once the alarm has rung, the ensemble gains a member after every batch.")
    if is_other:
        notes.append("The correction layer lies on your model, and its cut is against that.")
    if lost := int((~usable).sum()):
        notes.append(f"Left out {count(lost, 'row')} with {UNUSABLE}.")
    return tuple(notes)
