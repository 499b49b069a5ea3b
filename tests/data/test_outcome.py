"""An outcome's means, and that the rest of the code leaves the task to it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, root_mean_squared_error

import fifa_dash
from fifa_dash.data.outcome.tasks import Grouping, Regression
from fifa_dash.data.variables import Variable

TRUTH, PREDICTION = np.random.default_rng(0).normal(size=(2, 60))
BRANCH = re.compile(
    r"\.signed\b|(isinstance\(.*|case )\b(Classification|Regression)\b"
    r'|[=!]= ("regression"|"classification"|\w+\.task\b)|outcome\.variable\.kind'
    r"|(if|not) (\w+ := )?[\w.]*(outcome\.variable|output\.variable|truth|classes)\.categories"
)
#: The lines outside data/outcome that may ask for the task, by file.
ALLOWED = {
    # They ask whether the error has a sign, and serve any new task as they are.
    "analysis/report.py": 1,
    "data/entities.py": 1,
    "features/correction/gains.py": 1,
    "groups/overall.py": 1,
    "render/figures/colouring.py": 1,
    "render/figures/dots.py": 1,
    # They choose between two implementations, and a new task needs a look at each.
    "data/networks/models.py": 2,
    "data/roles/leaks.py": 1,
    "data/roles/model_outputs.py": 1,
    "estimators/corrected.py": 1,
    "explain/saliency.py": 1,
    "features/correction/corrector.py": 1,
    "features/correction/learners.py": 1,
    "features/update/models.py": 4,
    "features/update/surrogate.py": 1,
    "render/figures/errors.py": 2,
    # They leave out what is for classifiers alone.
    "dashboard/tabs/images.py": 1,
    "dashboard/tabs/indecision.py": 1,
    "dashboard/tabs/labels.py": 1,
    "features/correction/operating_point.py": 1,
}


def test_only_the_listed_places_branch_on_the_task():
    root = Path(fifa_dash.__file__).parent
    found = {
        path.relative_to(root).as_posix(): lines
        for path in root.rglob("*.py")
        if path.parent != root / "data" / "outcome"
        and (lines := sum(map(bool, map(BRANCH.search, path.read_text("utf-8").splitlines()))))
    }
    assert found == ALLOWED, "Let Outcome tell what differs between the tasks."


def test_means_per_group_are_those_of_pandas_and_nan_for_no_rows():
    outcome = Regression(Variable("y"), TRUTH, PREDICTION, "squared")
    rows, codes = np.arange(90) % 50, np.arange(90) % 4
    by_group = pd.Series((PREDICTION - TRUTH)[rows] ** 2).groupby(codes).mean().reindex(range(5))
    assert outcome.mean_loss(Grouping(rows, codes, 5)) == pytest.approx(by_group, nan_ok=True)
    assert np.isnan(outcome.mean_loss(np.zeros(60, bool)))


@pytest.mark.parametrize("unit", [1, 1e-200, 1e149])
def test_r2_and_rmse_are_those_of_scikit_learn_in_any_unit(unit):
    found = Regression(Variable("y"), TRUTH * unit, PREDICTION * unit).statistics()
    assert found["R²"] == pytest.approx(r2_score(TRUTH, PREDICTION))
    assert found["RMSE"] / unit == pytest.approx(root_mean_squared_error(TRUTH, PREDICTION))
