"""The commands that make and check a release."""

import shlex
from pathlib import Path

from larp.flows.cli.app import Files, Names, app, given, release_link, run_and_print


@app.command
def curate(
    data: Path,
    /,
    *,
    out: Path | None = None,
    learner: Names = None,
    prefilter: Names = None,
    drop: float | None = None,
    max_drop: float | None = None,
    noise_rate: float | None = None,
    breakdown: Names = None,
    overrides: Path | None = None,
    update: bool = False,
    license: str | None = None,
    url: str | None = None,
    creator: Names = None,
    organization: Names = None,
    date_published: str | None = None,
    seed: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    files: Files = None,
) -> None:
    """Filter your own data for all its learners, and write a release with the evidence.

    Parameters
    ----------
    data
        A table or a folder of images, or a TOML file of settings that names one.
    out
        A new folder for the release. It is required, unless the settings name one.
    learner
        A name or an import path. Repeat it for each learner to protect.
    prefilter
        Repeat it to offer several, or join names with + for a chain.
    drop
        Drop exactly this share of the rows, such as 0.05.
    max_drop
        Drop at most this share of the rows.
    noise_rate
        The share of the labels that you know to be wrong, such as 0.1.
    breakdown
        A column by whose values the datasheet counts dropped rows.
    overrides
        A person's decisions about rows. By default, OUT-review/overrides.csv.
    update
        If OUT holds a release, make its next version beside it, unless nothing has changed.
    license
        For croissant.json: the licence's address, or an SPDX name such as CC-BY-4.0.
    url
        For croissant.json: the address of the dataset's own page.
    creator
        For croissant.json: a person who made the dataset. Repeat it for each.
    organization
        For croissant.json: an organisation that made the dataset. Repeat it for each.
    date_published
        For croissant.json: the day of publication, such as 2025-03-31.
    seed
        Decides the folds and the training. The default is 0.
    workers
        Processes that fit. The default is one for each core.
    cluster
        A Dask scheduler's address. Its workers then do the fitting.
    """
    from larp.flows.launch import run_curation

    run_and_print(
        lambda: run_curation(
            data,
            out=out,
            learners=learner,
            prefilters=prefilter,
            drop=drop,
            max_drop=max_drop,
            noise_rate=noise_rate,
            breakdown=breakdown,
            overrides=overrides,
            update=update,
            license=license,
            url=url,
            creator=creator,
            organization=organization,
            date_published=date_published,
            seed=seed,
            workers=workers,
            cluster=cluster,
            **given(files),
        ),
        _links,
    )


def _links(out: Path) -> dict[str, object]:
    from larp.release.croissant import missing_credits
    from larp.release.manifest import Manifest
    from larp.release.publish import private_report

    missing = missing_credits(out)
    return {
        **({"To do": missing} if missing else {}),
        **release_link(out),
        "Report with your rows": private_report(Manifest.read(out)),
        "Review": f"larp review {shlex.quote(str(out))}",
    }


@app.command
def accept(release: Path, /) -> None:
    """Publish a version that was held back for being above a limit in fail_above.

    Parameters
    ----------
    release
        The held folder that the alert names. Or the release's own, for whichever is held now.
    """
    from larp.flows.accept import accept_release

    result = accept_release(release)
    print(f"Accepted version {result.version}.\nRelease: {result.folder}")


@app.command
def verify(
    release: Path,
    /,
    *,
    source: Path | None = None,
    image_folder: Path | None = None,
    accept_edits: bool = False,
) -> None:
    """Check that a release is as it was made.

    Parameters
    ----------
    release
        The folder that `larp curate` wrote.
    source
        Also check that it was made from this data.
    image_folder
        As for `larp curate`, if the source is a table of image paths.
    accept_edits
        Record DATASHEET.md and croissant.json as you have filled them in.
    """
    from larp.release.croissant import missing_credits
    from larp.release.private import Private
    from larp.release.verify import verify as check

    manifest = check(release, source, image_folder=image_folder, accept_edits=accept_edits)
    against = f", and it was made from {source}" if source else ""
    print(f"All {len(manifest.files):,} files match the manifest{against}.")
    if missing := missing_credits(release):
        print(missing)
    private = Private.of(manifest)
    if private.report.exists():
        private.seen_in(release)
        print(f"Report with your rows: {private.report}")
