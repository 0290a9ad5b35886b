from mteanalysis.cli.output import Format, FormatOption, note_when_outside_a_study, print_table

_COLUMNS = ["dataset", "evidence", "stored", "status", "rows", "experiments"]


def datasets(output: FormatOption = Format.TABLE) -> None:
    """List the study's datasets."""
    from mteanalysis.data.location import choose_study
    from mteanalysis.study.catalogue import catalogue

    table = catalogue(choose_study(None))
    note_when_outside_a_study()
    print_table(table, output, _COLUMNS)
