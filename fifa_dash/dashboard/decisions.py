"""What the user has decided about an analysis, besides its named groups, for a backup to hold."""

import hashlib

from fifa_dash.analysis.analysis import Analysis
from fifa_dash.analysis.corrections import default_layer, set_switches, switches_in
from fifa_dash.analysis.loading import restore_settings
from fifa_dash.analysis.saving import store_settings
from fifa_dash.features.correction.settings import LayerChoice, Switches
from fifa_dash.storage import records


def decisions_of(analysis: Analysis) -> records.Decisions:
    switches = switches_in(analysis.store).states
    return records.Decisions(
        switches=tuple(sorted((*key, on) for key, on in switches.items() if on is not None)),
        layer=default_layer(analysis),
        **store_settings(analysis.store),
    )


def apply_decisions(decisions: records.Decisions, analysis: Analysis) -> None:
    set_switches(analysis.store, Switches({(a, b): on for a, b, on in decisions.switches}))
    if decisions.layer != default_layer(analysis):
        analysis.store.configure(LayerChoice(decisions.layer))
    restore_settings(decisions, analysis.store)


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
