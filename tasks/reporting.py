"""The tasks that report: to files first, so that no server can lose a result."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.runtime import flow_run

from larp.release.holding import ReleaseStatus
from larp.report import sweep_summary
from larp.report.files import FILES, write_files
from larp.report.sweep_files import write_sweep_files
from larp.report.wording import escape_markdown, headline, markdown_headline, markdown_table
from larp.study.conclude import Conclusion, conclude
from larp.study.result import StudyResult
from larp.study.trial import Trial
from larp.sweep.config import Point
from larp.sweep.result import SweepResult
from larp.tasks import outbox
from larp.tasks.recording import step
from larp.tasks.records import Record, study_record, sweep_record, with_failure
from larp.tasks.release_records import release_record, version_record


@step("price and report")
def write_report(trials: Sequence[Trial], failed: Mapping[str, str], device: str) -> Conclusion:
    validation = trials[0].design.config.validation_labels
    conclusion = conclude(trials, failed, device, {"validation": validation, "test": "clean"})
    write_files(conclusion, conclusion.result.folder, "study")
    return conclusion


@step("log to MLflow")
def log_to_mlflow(conclusion: Conclusion, point: Point | None = None, failure: str = "") -> None:
    record = study_record(conclusion, point, failure)
    _log(record, [conclusion.result.folder / name for name in FILES])


@step("log to MLflow")
def log_release(status: ReleaseStatus, new_version: Conclusion | None) -> None:
    if new_version is None:
        _log(release_record(status), [])
    else:
        files = [status.newest.folder / name for name in FILES]
        _log(version_record(new_version, status), files)


@step("compare the studies")
def report_sweep(result: SweepResult) -> None:
    files, text = write_sweep_files(result), sweep_summary.headline(result)
    _show(text, escape_markdown(text), result.folder)
    _log(sweep_record(result), files)


def show_in_prefect(result: StudyResult, failure: str = "") -> None:
    markdown = with_failure(f"{markdown_headline(result)}\n\n{markdown_table(result)}", failure)
    _show(" ".join(headline(result)), markdown, result.folder)


def _show(text: str, markdown: str, folder: Path) -> None:
    get_run_logger().info(text)
    place = escape_markdown(str(folder.resolve() / "report.html"))
    create_markdown_artifact(
        f"{markdown}\n\nThe full report is {place}",
        key="larp-result",
        description=escape_markdown(text),
    )


def _log(record: Record, files: Sequence[Path]) -> None:
    started = round(1000 * flow_run.scheduled_start_time.timestamp())
    outbox.post(record, files, started, {"prefect_flow_run": flow_run.id})
    if problem := outbox.deliver_unless_down():
        get_run_logger().warning("A later run will log this to MLflow. %s", problem)
