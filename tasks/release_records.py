"""A release in MLflow: one run that steps through its versions, and each version's run inside."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from larp.curation.config import absolute
from larp.curation.result import CurationResult, Noise
from larp.errors import LarpError
from larp.release.holding import ReleaseStatus
from larp.release.versions import Release, all_releases
from larp.report.wording import markdown_headline
from larp.study.conclude import Conclusion
from larp.tasks.records import Curve, Record, description, headline_figures, study_record


def version_record(conclusion: Conclusion, status: ReleaseStatus) -> Record:
    record, result = study_record(conclusion, failure=status.failure), status.newest.result()
    version = {
        "tags": record.tags | _tags(result, status.out),
        "metrics": _figures(result),
        "step": result.version,
        "parent": release_record(status),
    }
    return record.model_copy(update=version)


def release_record(status: ReleaseStatus) -> Record:
    """Its steps are the published versions on disk, also those that MLflow never heard of."""
    newest, out = status.newest.result(), status.out
    accepted = "A person accepted this version. " * status.is_accepted
    return Record(
        key=status.newest.manifest.series,
        name=f"{absolute(out).name}, all versions",
        failed=bool(status.failure),
        tags=description(accepted + markdown_headline(newest), status.failure) | _tags(newest, out),
        curves=_by_version(all_releases(out)),
    )


def _by_version(releases: list[Release]) -> dict[str, Curve]:
    curves = defaultdict(list)
    for release in releases:
        with suppress(LarpError):  # an old version that is damaged leaves a gap
            for name, value in _figures(release.result()).items():
                curves[name].append((release.manifest.version, value))
    return curves


def _figures(result: CurationResult) -> dict[str, float]:
    decision = result.decision
    figures = {"version": result.version, "rows": decision.rows, "rows_kept": decision.kept}
    return headline_figures(result) | figures | _noise(result)


def _noise(result: CurationResult) -> dict[str, float]:
    """Where nothing is known, a floor of 0 would read as clean labels."""
    if result.noise is None or result.noise.is_unknown:
        return {}
    known = result.noise.model_dump(exclude={"evidence"}, exclude_none=True)
    return {"noise": result.noise.rate} | {f"noise_{name}": each for name, each in known.items()}


def _tags(result: CurationResult, out: Path) -> dict[str, str]:
    return {
        "release": absolute(out).name,
        "noise_evidence": result.noise.evidence if result.noise else "",
        "noise_is": _kind_of_figure(result.noise),
    }


def _kind_of_figure(noise: Noise | None) -> str:
    if noise is None or noise.is_unknown:
        return "unknown"
    if noise.rate == noise.estimate:
        return "an estimate"
    return "as stated" if noise.rate == noise.stated_rate else "a floor"
