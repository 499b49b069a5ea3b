from dataclasses import FrozenInstanceError
from importlib import import_module

import pytest

import fifa_dash as fifa
from fifa_dash.features import FEATURES
from fifa_dash.features.drift.settings import DriftSettings


@pytest.mark.parametrize("feature", FEATURES, ids=lambda each: each.name)
def test_a_feature_has_its_method_its_command_and_its_tab(feature):
    assert callable(getattr(fifa.Analysis, feature.method))
    assert callable(import_module(f"fifa_dash.cli.{feature.name}").run)
    assert feature.name == import_module(f"fifa_dash.dashboard.tabs.{feature.name}").NAME


def test_the_store_cannot_be_assigned_into(analysis):
    with pytest.raises(AttributeError):
        analysis.store = None
    with pytest.raises(FrozenInstanceError):
        analysis.store.drift = None


def test_other_settings_outdate_a_result_and_the_same_ones_do_not(analysis):
    own = analysis.copy()
    own.keep(drift := own.drift(factor=3))
    own.store.configure(drift.settings)
    assert own.store.result(fifa.Drift) is drift
    own.store.configure(DriftSettings(factor=4))
    assert own.store.result(fifa.Drift) is None and own.store.latest(fifa.Drift) is drift
    assert analysis.store.settings(DriftSettings) is None


def test_another_graph_shares_the_alarm_s_settings_but_not_the_correction(analysis):
    (own := analysis.copy()).correction()
    rebuilt = own.with_detail("coarse")
    rebuilt.keep(rebuilt.drift(factor=3))
    assert own.drift().settings.factor == 3
    assert rebuilt.store.latest(fifa.Correction, "local") is None


def test_a_correction_is_a_result_with_a_report_of_its_own(analysis, tmp_path):
    (own := analysis.copy()).keep(paper := own.correction("paper"))
    assert own.correction() is paper
    paper.report(file := tmp_path / "correction.html")
    assert "(chosen)" in file.read_text("utf-8")
