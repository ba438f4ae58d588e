import datetime as dt

import pytest
from openpyxl import Workbook, load_workbook
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from python_calamine import CalamineWorkbook

from larp.data.files.formats.sheet_xml import Hidden
from larp.data.files.formats.worksheet import write_workbook

AWKWARD = [
    *(' <a> & "b" ', "two\nlines", "#N/A", False, 0, None, 1e-300),
    *(dt.datetime(2024, 2, 29, 23, 59), dt.time(9, 30), dt.timedelta(hours=30)),
]


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_two_libraries_read_the_copy_as_they_read_the_original(epoch, tmp_path):
    book = Workbook()
    book.epoch = epoch
    for row in (AWKWARD, [], AWKWARD * 3):
        book.active.append(row)
    book.active["E1"].number_format = "0.0%"
    book.save(original := tmp_path / "original.xlsx")
    write_workbook(
        copy := tmp_path / "copy.xlsx", "A & B", epoch, load_workbook(original).active, Hidden()
    )

    def by_openpyxl(file):
        sheet = load_workbook(file).active
        return [[(c.value, c.data_type, c.number_format) for c in row] for row in sheet]

    def by_calamine(file):
        return (
            CalamineWorkbook.from_path(file)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )

    assert by_openpyxl(copy) == by_openpyxl(original)
    assert by_calamine(copy) == by_calamine(original)
    assert load_workbook(copy).sheetnames == ["A & B"]
