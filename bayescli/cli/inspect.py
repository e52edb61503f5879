from bayescli.cli.flags import Format, ModelPath, Output, Quiet
from bayescli.cli.terminal import write_data, write_page
from bayescli.reports.data.formats import report_format
from bayescli.storage.output import check_files
lazy from bayescli.jobs import inspect as job
lazy from bayescli.reports.data.documents import inspection_document
lazy from bayescli.reports.data.long_tables import inspection_rows
lazy from bayescli.reports.text.inspection import inspection_page
lazy from bayescli.storage.model_file import load_model

EXAMPLE = "bayescli inspect model.json"


def inspect(model: ModelPath, *, output: Output, format: Format, quiet: Quiet) -> None:
    """Give the classical report: means, distances, canonical variates and tests."""
    check_files([model], output)
    chosen_format = report_format(format, output)
    found = job.inspect(load_model(model))
    if chosen_format == "table":
        write_page(inspection_page(found), output)
    else:
        write_data(chosen_format, output, found, inspection_document, inspection_rows)
