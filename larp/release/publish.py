"""Write a release whole, or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from larp.curation.config import CurateConfig
from larp.curation.decisions import Verdict
from larp.curation.inspection import Inspection
from larp.curation.plan import Plan
from larp.curation.result import CurationResult
from larp.errors import LarpError
from larp.home import state_folder
from larp.release.croissant import write_croissant
from larp.release.manifest import Manifest, hash_content, hash_files
from larp.release.spreadsheet import write_decisions
from larp.report.files import write_files
from larp.report.page import render
from larp.report.wording import headline
from larp.study.conclude import Conclusion

DATASHEET = "DATASHEET.md"


def check_destination(config: CurateConfig) -> None:
    out = config.out.resolve()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise LarpError(f"{config.out} is in use, and larp replaces nothing. Choose a new --out.")
    if out == Path.cwd() or os.path.ismount(out):
        raise LarpError(f"A release is moved into place whole, so name a folder inside {out}.")
    for given in (Path(config.data), config.test, config.trusted):
        if given and out.is_relative_to(given.resolve()):
            raise LarpError(f"{config.out} is inside the input {given}. Choose another --out.")


def private_report(manifest: Manifest) -> Path:
    """It shows dropped rows, so it lies where publishing the release cannot take it along."""
    return state_folder("private") / f"{manifest.release_id}.html"


def publish(plan: Plan, verdict: Verdict, conclusion: Conclusion, result: CurationResult) -> None:
    source = plan.source
    with _whole_or_nothing(plan.config.out) as release:
        source.write_kept(verdict.table.keep.to_numpy(dtype=bool), release / "data")
        write_decisions(verdict.decisions, release)
        description = " ".join(headline(result))
        write_croissant(release, result.data.name, description, source, hash_files(release))
        (release / DATASHEET).write_text(render("datasheet.md", result=result), encoding="utf-8")
        page = write_files(conclusion, release, "curation")
        manifest = Manifest(
            files=hash_files(release),
            sources=sorted(source.files.values()),
            content=hash_content(source),
            config=result.config,
            seed=plan.config.seed,
            versions=result.versions,
        )
        manifest.write(release)
        private = render("private.html", rows=Inspection.of(source, verdict), **page)
        private_report(manifest).touch(mode=0o600)
        private_report(manifest).write_text(private, encoding="utf-8")


@contextmanager
def _whole_or_nothing(out: Path) -> Iterator[Path]:
    out = out.resolve()
    draft = out.with_name(f".{out.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        draft.mkdir(parents=True)
        yield draft
        if out.exists():
            out.rmdir()  # fails if anything has appeared there meanwhile
        draft.rename(out)
    except OSError as error:
        raise LarpError(f"Cannot write the release to {out}: {error.strerror}.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
