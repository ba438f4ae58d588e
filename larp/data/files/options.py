"""What a curator can tell us about their files."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    """The roles of the columns, the other splits, and answers for a file that is ambiguous."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    label: str | None = None
    """The column of classes. By default, the one named label, class or target."""
    id: str | None = None
    """A column that names each row. It is not a feature."""
    group: str | None = None
    """A column, such as a patient, whose rows must stay in one split. It is not a feature."""
    ignore: list[str] = []
    """Columns to publish but not to learn from."""
    use: list[str] = []
    """Columns to learn from although they look like an id or a copy of the label."""
    test: Path | None = None
    """A file or folder of test rows, which is never filtered."""
    trusted: Path | None = None
    """A file or folder of rows whose labels are known to be right."""

    encoding: str = "utf-8"
    """The encoding of text files, such as cp1252 or utf-16."""
    separator: str | None = Field(None, min_length=1, max_length=1)
    """The character between fields, if it is not a comma, semicolon, tab or bar."""
    literal_quotes: bool = False
    """Read quotation marks in CSV and TSV files as ordinary characters."""
    sheet: str | None = None
    """The sheet to read, if several in a workbook have the label column."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, if the file does not show what 1,234 means."""
    date_order: Literal["day-first", "month-first"] | None = None
    """The order in dates, if the file does not show what 01/02/2024 means."""
    exact_labels: bool = False
    """Take each spelling of a label as a class, even if the labels look like a measurement."""
    image_folder: Path | None = None
    """The folder that a table's image paths start from. By default, the table's own."""
    image_size: int | None = Field(None, ge=8, le=512)
    """The longest side, in pixels, of the images that learners see. By default, at most 64."""
