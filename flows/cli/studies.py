"""The commands that measure the price."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from larp.flows.cli.app import Files, Names, app, given, run_and_print


@app.command
def study(
    file: Annotated[Path | None, Parameter(name="STUDY.toml")] = None,
    /,
    *,
    data: str | None = None,
    corrupt: Names = None,
    prefilter: Names = None,
    learner: Names = None,
    risk: str | None = None,
    seeds: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: Path | None = None,
    files: Files = None,
) -> None:
    """Corrupt a dataset, filter it, and measure what sharing the filter costs each learner.

    Parameters
    ----------
    file
        Settings in TOML. Flags override them.
    data
        A dataset from `larp list`, or your own file or folder. The default is digits.
    corrupt
        KIND:RATE, by default flip:0.2. Repeat it for a chain.
    prefilter
        Repeat it to offer several, or join names with + for a chain.
    learner
        A name or an import path. Repeat it for each learner.
    risk
        How a learner is judged. The default is error.
    seeds
        How often to repeat the study. The default is 3.
    workers
        Processes that fit. The default is one for each core.
    cluster
        A Dask scheduler's address. Its workers then do the fitting.
    out
        The folder for report.html, risks.csv and result.json.
    """
    from larp.flows.launch import run_study

    run = partial(
        run_study,
        file,
        data=data,
        corruptions=corrupt,
        prefilters=prefilter,
        learners=learner,
        risk=risk,
        seeds=seeds,
        workers=workers,
        cluster=cluster,
        out=out,
        **given(files),
    )
    run_and_print(run, lambda out: {"Report": out / "report.html"})


@app.command
def sweep(
    file: Annotated[Path, Parameter(name="SWEEP.toml")],
    /,
    *,
    dry_run: bool = False,
    seeds: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    out: Path | None = None,
) -> None:
    """Run a study for each combination of settings, and chart the price against each setting.

    Parameters
    ----------
    file
        A study's settings, and a grid or cases that vary them.
    dry_run
        Only count the fits, and those that are done already.
    seeds
        How often to repeat each study, in place of the file's number.
    workers
        Processes that fit. The default is one for each core.
    cluster
        A Dask scheduler's address. Its workers then do the fitting.
    out
        The folder for report.html, sweep.csv and each study's own files.
    """
    from larp.flows.launch import count_sweep, run_sweep
    from larp.report.sweep_summary import print_sweep
    from larp.sweep.result import IncompleteSweep

    settings = {"seeds": seeds, "workers": workers, "cluster": cluster, "out": out}
    if dry_run:
        print(count_sweep(file, **settings))
        return
    try:
        print_sweep(run_sweep(file, **settings))
    except IncompleteSweep as incomplete:
        print_sweep(incomplete.result)
        raise


@app.command(name="list")
def list_names() -> None:
    """Show every dataset, corruption, prefilter, learner, view and risk by name."""
    from larp.report.catalogue import print_catalogue

    print_catalogue()
