"""The tasks that report: to files first, so that no server can lose a result."""

from collections.abc import Mapping, Sequence

from mlflow.exceptions import MlflowException
from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact
from prefect.runtime import flow_run

from larp.errors import LarpError
from larp.report.files import write_files
from larp.report.wording import escape_markdown, headline, markdown_headline, markdown_table
from larp.study.conclude import Conclusion, conclude
from larp.study.result import IncompleteRun, StudyResult
from larp.study.trial import Trial
from larp.tasks.recording import step
from larp.tasks.study_runs import log_study
from larp.tasks.tracker import Tracker


@step("price and report")
def write_report(trials: Sequence[Trial], failed: Mapping[str, str], device: str) -> Conclusion:
    validation = trials[0].design.config.validation_labels
    conclusion = conclude(trials, failed, device, {"validation": validation, "test": "clean"})
    write_files(conclusion, conclusion.result.folder, "study")
    return conclusion


@step("log to MLflow")
def log_to_mlflow(conclusion: Conclusion) -> None:
    folder = conclusion.result.folder
    started = round(1000 * flow_run.scheduled_start_time.timestamp())
    try:
        log_study(Tracker.open(), conclusion, started, flow_run.id)
    except (LarpError, MlflowException) as error:
        message = f"The results are in {folder}, but MLflow did not take them. {error}"
        raise IncompleteRun(message, conclusion.result) from error


def show_in_prefect(result: StudyResult) -> None:
    get_run_logger().info(" ".join(headline(result)))
    place = escape_markdown(str(result.folder.resolve() / "report.html"))
    create_markdown_artifact(
        f"{markdown_headline(result)}\n\n{markdown_table(result)}\n\nThe full report is {place}",
        key="larp-result",
        description=escape_markdown(result.title),
    )
