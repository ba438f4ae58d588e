"""The files that a study leaves."""

from pathlib import Path
from typing import Any

from larp.report.charts import curves_chart, gains_chart
from larp.report.page import render
from larp.store import replacing
from larp.study.conclude import Conclusion

FILES = ("result.json", "risks.csv", "gains.png", "curves.png", "report.html")


def write_files(conclusion: Conclusion, folder: Path, template: str) -> dict[str, Any]:
    """Write the numbers first, so that no fault in drawing loses them. Return the page's values."""
    result, risks = conclusion.result, conclusion.risks
    folder.mkdir(parents=True, exist_ok=True)
    _write(folder / "result.json", result.model_dump_json(indent=2).encode())
    _write(folder / "risks.csv", risks.to_csv(index=False).encode())
    charts = {"gains": gains_chart(result), "curves": curves_chart(result, risks)}
    for name, png in charts.items():
        _write(folder / f"{name}.png", png)
    values = {"result": result, "findings": conclusion.findings, "charts": charts}
    _write(folder / "report.html", render(f"{template}.html", **values).encode())
    return values


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
