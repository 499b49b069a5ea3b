"""The drift table against a SciPy loop, and how often drift is reported where there is none."""

import numpy as np
import pandas as pd
from scipy import signal, stats
from timing import side_by_side

import fifa_dash as fifa


def scipy_loop(reference: pd.DataFrame, later: pd.DataFrame) -> list[float]:
    """Cramér-von Mises alone, which leaves the peer less to do."""
    return [stats.cramervonmises_2samp(reference[n], later[n]).statistic for n in reference]


def speed(rows: int, columns: int, decimals: int | None) -> None:
    values = np.random.default_rng(1).normal(size=(rows, columns))
    values[rows // 4 :, ::2] += 0.3
    table = pd.DataFrame(values if decimals is None else values.round(decimals)).add_prefix("x")
    sides = table[: rows // 4], table[rows // 4 :]
    ours = fifa.drift_table(*sides).set_index("variable")["cvm"][table.columns]
    apart = np.abs(ours - scipy_loop(*sides)).max()
    own, peer = side_by_side(lambda: fifa.drift_table(*sides), lambda: scipy_loop(*sides), rounds=3)
    print(
        f"{rows:>9,} x {columns}, {'no ties' if decimals is None else 'rounded':7}: {own:.3f} s, "
        f"SciPy {peer:.3f} s, {peer / own:.1f} times; the statistics differ by up to {apart:.1g}"
    )


def false_drift(reference: int, later: int, memory: float) -> float:
    shocks = np.random.default_rng(2).normal(size=(1_000 + reference + later, 1_000))
    table = pd.DataFrame(signal.lfilter([1], [1, -memory], shocks, axis=0)[1_000:])
    return (fifa.drift_table(table[:reference], table[reference:])["verdict"] == "drifted").mean()


if __name__ == "__main__":
    for size in (1_000, 100_000, 1_000_000):
        for rounding in (None, 2):
            speed(size, 50, rounding)
    print("Of 1,000 steady variables, called drifted where neighbours correlate at 0, 0.9, 0.99:")
    for sizes in ((100, 100), (1_000, 24), (1_000, 3_000), (8_000, 168), (8_000, 8_000)):
        print(sizes, [f"{false_drift(*sizes, memory):.1%}" for memory in (0, 0.9, 0.99)])
