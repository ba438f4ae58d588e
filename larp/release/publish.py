"""Write a release whole, or not at all."""

import os
import uuid
from pathlib import Path

from larp.curation.config import CurateConfig, absolute
from larp.curation.decisions import Verdict
from larp.curation.inspection import Inspection
from larp.curation.plan import Plan
from larp.curation.result import CurationResult
from larp.curation.weights import release_weights
from larp.errors import LarpError
from larp.release.croissant import write_croissant
from larp.release.dossier import Dossier
from larp.release.drafts import clear_abandoned, whole_or_nothing
from larp.release.manifest import Ingredients, Manifest, hash_files
from larp.release.private import Private
from larp.release.tables import DECISIONS, WEIGHTS, write_table
from larp.release.versions import latest_release, next_folder
from larp.report.files import write_files
from larp.report.page import render
from larp.study.conclude import Conclusion

DATASHEET = "DATASHEET.md"


def check_destination(config: CurateConfig, *, update: bool = False) -> None:
    """Only with `update` may there be a release already."""
    latest = latest_release(config.out)
    if latest and latest.out != absolute(config.out):
        raise LarpError(f"{config.out} is in use as a later version. Give --out {latest.out}.")
    if latest and not update:
        raise LarpError(
            f"{config.out} is in use by a release, and larp replaces nothing. Choose a new --out, "
            "or give --update to make the next version beside it."
        )
    folder = next_folder(config.out, latest)
    out = folder.resolve()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LarpError(f"{folder} is in use, and larp replaces nothing. Choose a new --out.")
    if out == Path.cwd() or os.path.ismount(out):
        raise LarpError(f"A release is moved into place whole, so name a folder inside {out}.")
    for given in (Path(config.data), config.test, config.trusted):
        if given and out.is_relative_to(given.resolve()):
            raise LarpError(f"{folder} is inside the input {given}. Choose another --out.")


def private_report(manifest: Manifest) -> Path:
    return Private.of(manifest).report


def publish(
    plan: Plan,
    verdict: Verdict,
    conclusion: Conclusion,
    result: CurationResult,
    made_of: Ingredients,
    dossier: Dossier,
    first_id: str | None = None,
) -> None:
    source, private = plan.source, Private.with_id(uuid.uuid4().hex)
    clear_abandoned(beside=result.folder)
    with whole_or_nothing(result.folder, private) as release:
        keep = verdict.table.keep.to_numpy(dtype=bool)
        source.write_kept(keep, release / "data", verdict.donors)
        write_table(verdict.decisions, release / DECISIONS)
        write_table(release_weights(plan, verdict, dossier.graph), release / WEIGHTS)
        hashes = hash_files(release)
        write_croissant(release, result, plan.config, source, keep, hashes)
        (release / DATASHEET).write_text(render("datasheet.md", result=result), encoding="utf-8")
        page = write_files(conclusion, release, "curation")
        manifest = Manifest(
            **dict(made_of),
            release_id=private.release_id,
            first_id=first_id,
            version=result.version,
            files=hash_files(release, known=hashes),
            seed=plan.config.seed,
            versions=result.versions,
        )
        manifest.write(release)
        report = render("private.html", rows=Inspection.of(plan, verdict), **page)
        private.write(report, verdict.table.assign(local_path=plan.identities.local_path), dossier)
