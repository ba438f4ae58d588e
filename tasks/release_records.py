"""A release in MLflow: one run that steps through its versions, and each version's run inside."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from larp.curation.config import absolute
from larp.curation.result import CurationResult
from larp.errors import LarpError
from larp.release.versions import Release, all_releases
from larp.report.wording import markdown_headline
from larp.study.conclude import Conclusion
from larp.tasks.records import NOTE, Curve, Record, headline_figures, study_record


def version_record(conclusion: Conclusion, result: CurationResult, out: Path) -> Record:
    record = study_record(conclusion)
    version = {
        "tags": record.tags | _tags(result, out),
        "metrics": _figures(result),
        "step": result.version,
        "parent": release_record(out),
    }
    return record.model_copy(update=version)


def release_record(out: Path) -> Record:
    """It is made from the versions on disk, so it also shows those that MLflow never heard of."""
    releases = all_releases(out)
    latest = releases[-1].result()
    return Record(
        key=releases[0].manifest.release_id,
        name=f"{absolute(out).name}, all versions",
        tags={NOTE: markdown_headline(latest)} | _tags(latest, out),
        curves=_by_version(releases),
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
    if result.noise is None:
        return {}
    known = result.noise.model_dump(exclude={"evidence"}, exclude_none=True)
    return {"noise": known.get("estimate", result.noise.floor)} | {
        f"noise_{name}": each for name, each in known.items()
    }


def _tags(result: CurationResult, out: Path) -> dict[str, str]:
    evidence = {"noise_evidence": result.noise.evidence} if result.noise else {}
    return {"release": absolute(out).name, **evidence}
