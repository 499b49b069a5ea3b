"""Steps 11 and 12: learn to reconstruct normal rows, and call a row that resists that an event."""

from collections.abc import Iterator

import numpy as np

from fifa_dash._utils.arrays import Floats, Ints, Mask, subsample
from fifa_dash.stats.perceptron import Perceptron

FOLDS = 5
WIDEST, STEPS, BATCH, RATE = 32, 1_500, 64, 0.004


def reconstruction_errors(
    matrix: Floats, is_normal: Mask, folds: Ints, false_alarms: float, seed: int
) -> Floats:
    """Per row, in units of the threshold, from a network that never saw the row's fold.

    The next fold sets that threshold, and the three others teach. `matrix` has no gaps.
    """
    rng, width = np.random.default_rng(seed), matrix.shape[1]
    teaching = [
        np.flatnonzero(is_normal & (folds != fold) & (folds != (fold + 1) % FOLDS))
        for fold in range(FOLDS)
    ]
    samples = [matrix[subsample(rows)] for rows in teaching]
    centres = np.array([each.mean(axis=0) for each in samples])[:, None]
    scales = np.array([np.where(np.ptp(each, axis=0), each.std(axis=0), 1) for each in samples])[
        :, None
    ]

    def batches() -> Iterator[tuple[Floats, Floats]]:
        for rows in np.stack([rng.choice(each, (STEPS, BATCH)) for each in teaching], axis=1):
            yield (scaled := (matrix[rows] - centres) / scales), scaled

    outer, inner = min(WIDEST, 2 * width), int(np.clip(width // 3, 1, WIDEST // 2))
    networks = Perceptron.drawn([width, outer, inner, outer, width], FOLDS, rng, "tanh").trained(
        batches(), RATE
    )
    ratios = np.zeros(len(matrix))
    for fold in range(FOLDS):
        network = networks.copy_at(fold)

        def errors(rows: Ints | Mask, fold: int = fold, network: Perceptron = network) -> Floats:
            scaled = (matrix[rows] - centres[fold]) / scales[fold]
            return np.square(network(scaled) - scaled, dtype=float).mean(axis=1)

        setting = subsample(np.flatnonzero(is_normal & (folds == (fold + 1) % FOLDS)))
        threshold = np.quantile(errors(setting), 1 - false_alarms)
        ratios[folds == fold] = errors(folds == fold) / max(float(threshold), 1e-12)
    return ratios
