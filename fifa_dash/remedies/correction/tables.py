"""A correction's figures as text, for the screen, the report and the terminal alike."""

import pandas as pd

from fifa_dash import phrasing
from fifa_dash.data.outcomes import Outcome
from fifa_dash.remedies.correction.result import Correction


def gain_texts(correction: Correction) -> pd.DataFrame:
    """`gains()`, with the column `cells` for what stands under `GAIN_HEADINGS`."""
    outcome, gains = correction.outcome, correction.gains()

    def cells(line: pd.Series) -> list[str]:
        counts = [f"{line[name]:,}" for name in ("rows", "helped", "harmed")]
        if not line["rows"]:
            return [*counts, "", ""]
        low, high = (outcome.show_gain(line[end], is_bare=True) for end in ("low", "high"))
        return [*counts, outcome.show_gain(line["gain"]), f"{low} to {high}"]

    return gains.assign(cells=[cells(line) for _, line in gains.iterrows()])


GAIN_HEADINGS = ["Rows", "Helped", "Harmed", "Gain", "95% interval"]


def measure_texts(correction: Correction) -> pd.DataFrame:
    return _in_words(correction.measures().T, correction.outcome).T


def grid_texts(correction: Correction) -> pd.DataFrame | None:
    if correction.layer != "paper":
        return None
    outcome, grid = correction.outcome, correction.grid()
    chosen = grid["is_chosen"].map({True: " (chosen)", False: ""})
    texts = pd.DataFrame(
        {
            "groups": grid["groups"].astype("str"),
            "gain in the trial": grid["trial_gain"].map(outcome.show_gain),
            "gain as scored": grid["gain"].map(outcome.show_gain),
        }
    )
    leading = _in_words(grid[list(outcome.statistics())[:2]], outcome)
    return texts.join(leading).set_axis("C = " + grid["c"].map(phrasing.exact) + chosen)


def _in_words(table: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    shows = {
        "R²": "{:.3f}".format,
        outcome.loss_name: outcome.show_finely,
    }
    usual = outcome.amount if outcome.signed else "{:.1%}".format
    texts = {name: table[name].map(shows.get(name, usual)) for name in table}
    return pd.DataFrame(texts).replace(["nan", "nan%"], phrasing.NO_VALUE)
