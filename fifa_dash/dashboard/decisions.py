"""What the user has decided about an analysis, besides its named groups, for a backup to hold."""

import hashlib
from dataclasses import replace

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.loading import restore_settings
from fifa_dash.analysis.saving import store_settings
from fifa_dash.storage import records


def decisions_of(analysis: Analysis) -> records.Decisions:
    shelf = analysis.corrections.shelf
    # Of a copy, since a job may be adding a correction.
    switches = replace(shelf, kept=dict(shelf.kept)).switches
    return records.Decisions(
        switches=tuple(sorted((*key, on) for key, on in switches.items() if on is not None)),
        layer=analysis.corrections.usual_layer,
        **store_settings(analysis.kept),
    )


def apply_decisions(decisions: records.Decisions, analysis: Analysis) -> None:
    shelf = analysis.corrections.shelf
    shelf.earlier = {(layer, rows): on for layer, rows, on in decisions.switches}
    for layer, each in shelf.kept.items():
        states = {name: shelf.earlier.get((layer, rows)) for name, rows in each.rows.items()}
        each.correction.switches = {name: on for name, on in states.items() if on is not None}
    if decisions.layer != analysis.corrections.usual_layer:
        shelf.chosen = decisions.layer
    for name, settings in restore_settings(decisions).items():
        setattr(analysis.kept, name, settings)


def guessed_columns(decisions: records.Decisions) -> tuple[str | None, str | None]:
    """Return the columns for choosing training data, which are guessed when that tab opens."""
    plan = decisions.plan or records.SelectionSettings()
    return plan.category, plan.event


def digest_of_decisions(decisions: records.Decisions) -> str:
    """Return a digest that only the user's own hand changes.

    It leaves out the guessed columns, and defaults, which a later release may add to.
    """
    plan = decisions.plan or records.SelectionSettings()
    plan = plan.model_copy(update={"category": None, "event": None})
    content = decisions.model_copy(update={"plan": plan}).model_dump_json(exclude_defaults=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]
