"""The closing table and sentence."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Column, Table

from larp.curation.result import CurationResult
from larp.report import sharing
from larp.report.wording import guarantees, headline, risk_name, table_columns, table_rows
from larp.study.result import StudyResult


def plain_console() -> Console:
    """Users' text is never read as markup."""
    return Console(markup=False, highlight=False, emoji=False)


def print_result(result: StudyResult, links: Mapping[str, object]) -> None:
    console = plain_console()
    console.print(f"{result.title}: {risk_name(result)}", style="bold")
    console.print(as_table(table_columns(result), table_rows(result)))
    console.print(" ".join(headline(result)))
    if isinstance(result, CurationResult):
        console.print(f"\n{' '.join(guarantees(result))}\n")
        for note in result.private_notes:
            console.print(note)
    if result.sharing:
        console.print(f"\n{' '.join(sharing.verdict(result.sharing))}")
        console.print(as_table(*sharing.table(result.sharing)))
    for remark in (*result.findings, *result.notes):
        console.print(remark, style="dim")
    print_links(links)


def print_links(links: Mapping[str, object]) -> None:
    console = plain_console()
    console.print()
    for name, link in {**links, "Dashboards": "larp ui"}.items():
        console.print(f"{name}: {link}", soft_wrap=True)


def as_table(columns: Sequence[str], rows: Iterable[Sequence[str]], names: int = 1) -> Table:
    """The first columns hold `names`, and the others figures."""
    text = [Column(name, overflow="fold") for name in columns[:names]]
    figures = [Column(name, justify="right", no_wrap=True) for name in columns[names:]]
    table = Table(*text, *figures, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    return table
