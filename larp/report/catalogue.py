"""Everything that can be asked for by name."""

from rich.table import Table

from larp.corruptions import CORRUPTIONS
from larp.data import DATASETS, VIEWS
from larp.learner import LEARNERS
from larp.prefilters import PREFILTERS
from larp.price import RISKS
from larp.report.terminal import plain_console

REGISTRIES = (DATASETS, CORRUPTIONS, PREFILTERS, LEARNERS, VIEWS, RISKS)


def print_catalogue() -> None:
    table = Table.grid(padding=(0, 2))
    for registry in REGISTRIES:
        table.add_row(f"{registry.noun.capitalize()}s", style="bold")
        for name in registry.paths:
            table.add_row(f"  {name}", registry.summary(name))
        table.add_row()
    plain_console().print(table)


def as_markdown() -> str:
    """The text of docs/names.md. `make docs` writes it, and a test keeps it current."""
    lines = ["# Names", "", "`larp list` prints these. An import path works in place of any name."]
    for registry in REGISTRIES:
        lines += ["", f"## {registry.noun.capitalize()}s", "", "| Name | What it is |", "|---|---|"]
        lines += [f"| `{name}` | {registry.summary(name)} |" for name in registry.paths]
    return "\n".join(lines)


if __name__ == "__main__":
    print(as_markdown())
