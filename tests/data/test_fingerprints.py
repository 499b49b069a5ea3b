import numpy as np
import pandas as pd

from fifa_dash.data.fingerprints import Fingerprint, repeated_rows, row_codes
from fifa_dash.data.loading import load_dataset
from fifa_dash.data.variables import Variable


def test_rows_are_numbered_as_pandas_groups_them():
    columns = np.random.default_rng(0).choice([0.0, -0.0, 1.0, np.nan], (3, 200))
    groups = pd.DataFrame(columns.T).groupby([0, 1, 2], dropna=False, sort=False).ngroup()
    assert row_codes(columns).tolist() == pd.factorize(groups)[0].tolist()


def test_the_hashes_are_those_that_saved_files_hold():
    rows = np.arange(60)
    table = pd.DataFrame({"a": [0.1, np.nan, -0.0, *range(57)], "id": [f"R{n}" for n in rows]})
    table = table.assign(
        time=pd.date_range("2025", periods=60), truth=rows % 7 * 1.5, prediction=rows % 5 * 1.1
    )
    found = Fingerprint.of(load_dataset(table, id="id", time="time", inputs=["a"]), rows < 0)
    assert found.inputs[:3, 0].tolist() == [4171548573718856822, 11636237492237434825, 0]
    assert found.keys[0].tolist() == [11643022476063007178, 846595082777748887]


def test_an_old_row_accounts_for_one_new_row_only():
    old = np.array([[1, 5, np.nan], [2, 6, 0.1], [3, 7, 9.0]])
    new = np.vstack([old[[0, 0]], [2, 6, 0.11], [3, 7, 5.0]])
    found = repeated_rows(list(old.T), list(new.T), [Variable("a")])
    assert found.tolist() == [True, False, True, False]
