"""What balanced error would be on true labels, if the noise follows a known matrix.

If T[a, b] = P(label b | true class a) whatever the row, then the counts of (label, prediction)
are Tᵀ times the counts of (true class, prediction), which can be solved for.
"""

import numpy as np

from larp.arrays import Array, Floats, Integers


def corrected_balanced_error(outputs: Array, labels: Integers, transitions: Floats) -> Floats:
    """Reduce `outputs[fold, ..., row]` over its folds and rows."""
    unmix, classes = np.linalg.pinv(transitions.T), len(transitions)
    sizes = unmix @ np.bincount(labels, minlength=classes)
    present = np.flatnonzero((sizes >= 1) & np.isin(np.arange(classes), labels))

    def risk(predicted: Integers) -> float:
        right = np.bincount(predicted, unmix[predicted, labels], classes)
        return float(1 - (right[present] / sizes[present]).mean())

    return np.asarray(np.apply_along_axis(risk, -1, outputs).mean(axis=0).clip(0, 1))
