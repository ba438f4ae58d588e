"""`larp.score`: find wrong labels in one call, with no server and no model to bring."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ValidationError

from larp.data.dataset import Dataset
from larp.data.views import scale_alike
from larp.errors import LarpError
from larp.inputs.features import as_features, index_of, refuse_label_column
from larp.inputs.labels import code_groups, code_labels, mask
from larp.inputs.models import matrix, votes
from larp.prefilters.committee import Committee
from larp.prefilters.committee.observations import Observations, observe
from larp.prefilters.diagnosis import as_transitions
from larp.prefilters.noise_findings import noise_findings

_DEFAULTS = Committee()
_PLAIN = (str, int, float, tuple)


def score(
    features: Any,
    labels: ArrayLike,
    noise_rate: float | None = None,
    *,
    groups: ArrayLike | None = None,
    trusted: ArrayLike | None = None,
    embeddings: ArrayLike | None = None,
    probabilities: ArrayLike | None = None,
    threshold: float = _DEFAULTS.threshold,
    backbone: str | None = _DEFAULTS.backbone,
    seed: int = 0,
) -> pd.DataFrame:
    """Rank labels by doubt, and flag those that evidence shows to be wrong.

    Rows are matched by position.

    Args:
        features: A DataFrame of any columns, an array, a sparse matrix, a list of texts, or
            images shaped (rows, height, width[, channels]). It may be None if `embeddings` or
            `probabilities` are given.
        labels: One for each row, of any type.
        noise_rate: The share of the labels that you know to be wrong. It counts as evidence.
        groups: Rows of one group, such as a patient, are never evidence for each other.
        trusted: True for the rows whose labels are known to be right.
        embeddings: Your own vectors, used in place of the built-in encoding of `features`.
        probabilities: Your own model's, out of fold, which join the committee. The columns are
            the sorted labels, or those that a DataFrame names.
        threshold: Where there is evidence, rows that score above this are flagged.
        backbone: For images: a model's name on the hub or its folder, or None to train a CNN.
        seed: The same seed gives the same result.

    Returns:
        The columns `score`, `flagged`, `doubtful` and `suggested_label`, under the index of
        `features`. Its `attrs` hold the `evidence` ("found", "undecided" or "unpredictable"), the
        `noise_floor`, the `noise_rate` (yours, or else the floor), the `classes`, the
        `transition_matrix` as nested lists of P(label | true class) with a row for each true
        class, and the `findings` in words.
    """
    settings = _settings(threshold, noise_rate, backbone)
    seed = seed.item() if isinstance(seed, np.generic) else seed  # its repr names the stream
    codes, classes = code_labels(labels)
    vectors = None if embeddings is None else matrix("embeddings", embeddings, len(codes))
    opinions = None if probabilities is None else votes(probabilities, classes, len(codes))
    if features is None and vectors is None:
        if opinions is None:
            raise LarpError("Give features, embeddings or probabilities to judge the labels by.")
        vectors = opinions
    rows = Dataset.build(
        as_features(vectors if features is None else features),
        codes,
        groups=None if groups is None else code_groups(groups, len(codes)),
    )
    rows = replace(rows, classes=tuple(map(str, classes)))
    is_trusted = mask("trusted", trusted, len(codes))

    if vectors is None:
        if rows.modality == "table":
            refuse_label_column(rows.table, codes)
        seen = observe(rows, settings.backbone, seed)
    else:
        seen = Observations(scale_alike([vectors])[0])
    if opinions is not None:
        seen = replace(seen, probabilities=opinions)
    diagnosis, remarks = settings.diagnose(rows, seen, is_trusted, seed)

    result = pd.DataFrame(
        {
            "score": diagnosis.scores,
            "flagged": diagnosis.flagged,
            "doubtful": diagnosis.doubtful,
            "suggested_label": classes.take(diagnosis.suggested),
        },
        index=index_of(features, labels),
    )
    untrusted = diagnosis if is_trusted.all() else diagnosis.take(~is_trusted)
    # Plain values only: pandas compares `attrs` to concatenate, and writes them to Parquet as JSON.
    result.attrs = {
        "evidence": diagnosis.evidence,
        "noise_floor": diagnosis.floor,
        "noise_rate": diagnosis.floor if diagnosis.stated_rate is None else diagnosis.stated_rate,
        "classes": [name if isinstance(name, _PLAIN) else str(name) for name in classes.tolist()],
        "transition_matrix": as_transitions(untrusted.counts(len(classes))).tolist(),
        "findings": [*noise_findings(untrusted, rows.classes), *remarks],
    }
    return result


def _settings(threshold: float, noise_rate: float | None, backbone: str | None) -> Committee:
    try:
        return Committee(threshold=threshold, noise_rate=noise_rate, backbone=backbone)
    except ValidationError as error:
        problem = error.errors()[0]
        raise LarpError(
            f"{problem['loc'][0]}: {problem['msg']}, not {problem['input']!r}."
        ) from None
