"""All tables are simulated, with a row every 15 minutes."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import fifa_dash as fifa
from tests import tables


def spiky(spikes, noise=1, size=80, start="2025-03-01"):
    """Per day its number of spikes. All other errors have the size `noise`."""
    rows = 96 * len(spikes)
    is_spike = np.arange(rows) % 96 < np.repeat(spikes, 96)
    error = np.where(is_spike, size, noise) * np.random.default_rng(0).choice([-1, 1], rows)
    table = tables.with_error(tables.inputs(rows), error)
    return table.assign(time=pd.date_range(start, periods=rows, freq="15min"))


USUAL = [1, 0, 1, 1] * 6
LATER = {
    "as often": ({"spikes": [1, 2, 1, 1, 0, 1, 1, 1]}, "quiet"),
    "more noise": ({"spikes": [1, 0, 1, 1, 0, 1, 1, 1], "noise": 3}, "alarm"),
    "more often": ({"spikes": [1, 0, 1, 1, 0, 6, 7, 6]}, "alarm"),
    "one burst": ({"spikes": [1, 1, 1, 30, 1, 1, 1, 1]}, "quiet"),
    "larger": ({"spikes": [1, 0, 1, 1, 0, 1, 1, 1], "size": 400}, "alarm"),
}


@pytest.fixture(scope="module")
def steady():
    return fifa.analyze(spiky(USUAL))


@pytest.mark.parametrize("change", LATER)
def test_spikes_ring_only_if_they_differ_from_those_of_the_reference(steady, change):
    settings, status = LATER[change]
    new = spiky(**settings, start="2025-03-25")
    assert steady.drift(new).status == status
    assert steady.drift_totals(dd.from_pandas(new, npartitions=2)).status == status
    whole = pd.concat([spiky(USUAL), new], ignore_index=True)
    analysis = fifa.analyze(dd.from_pandas(whole, npartitions=3))
    assert analysis.drift().status == analysis.drift_totals().status == status


def test_a_period_shows_its_plain_error_and_why_it_does_not_count(steady):
    drift = steady.drift()
    last = drift.periods().iloc[-1]
    assert last["rmse"] == pytest.approx(((80**2 + 95) / 96) ** 0.5)
    assert last["state"] == "usual spikes" and drift.limit == pytest.approx(2)


def test_spikes_that_the_reference_never_had_ring_by_the_plain_rule():
    drift = fifa.analyze(spiky([0] * 13 + [1] * 3)).drift()
    assert drift.alarms()["rang"].tolist() == ["2025-03-16"]


def test_frequent_spikes_do_not_hide_a_rise_of_the_other_errors():
    table = pd.concat([spiky([3] * 12), spiky([3] * 4, 3, start="2025-03-13")], ignore_index=True)
    assert fifa.analyze(table).drift().alarms()["rang"].tolist() == ["2025-03-15"]


def test_three_bursts_running_are_no_news_if_the_reference_has_bursts():
    """Taken one by one, 18 spikes in 3 days against 18 in 24 would be far beyond noise."""
    bursty = fifa.analyze(spiky([0, 0, 0, 6, 0, 0, 0, 0] * 3))
    assert bursty.drift(spiky([0, 0, 6, 6, 6, 0, 0, 0], start="2025-03-25")).status == "quiet"
    assert bursty.drift(spiky([40] * 4, start="2025-03-25")).status == "alarm"
