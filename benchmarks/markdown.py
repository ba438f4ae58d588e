"""Print results in the form that the docs show them."""

import pandas as pd


def print_table(title: str, table: pd.DataFrame, decimals: int = 2) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:z.{decimals}f}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    flat = table.reset_index()
    lines = [flat.columns, ["---"] * flat.shape[1], *flat.itertuples(index=False)]
    print(f"\n### {title}\n")
    print(*(f"| {' | '.join(map(cell, line))} |" for line in lines), sep="\n", flush=True)
