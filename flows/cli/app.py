"""What the commands share."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import App, Parameter

from larp.data.files import ReadOptions

if TYPE_CHECKING:
    from larp.study.result import StudyResult

app = App(
    name="larp",
    help="Find the one filtered subset that protects every learner, and measure its price.",
    version=lambda: version("larp-prefilter"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    error_formatter=str,
)

Names = list[str] | None
Files = Annotated[ReadOptions | None, Parameter(name="*", group="Your own files")]


def given(files: ReadOptions | None) -> dict[str, Any]:
    return files.model_dump(exclude_unset=True) if files else {}


def release_link(folder: Path) -> dict[str, object]:
    from larp.release.versions import is_held

    return {"Held back" if is_held(folder) else "Release": folder}


def run_and_print(
    run: Callable[[], "StudyResult"], links: Callable[[Path], dict[str, object]]
) -> None:
    from larp.report.terminal import print_result
    from larp.study.result import IncompleteRun

    try:
        result = run()
    except IncompleteRun as incomplete:
        print_result(incomplete.result, links(incomplete.result.folder))
        raise
    print_result(result, links(result.folder))
