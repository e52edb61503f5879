from bayescli.cli.flags import Format, ModelPath, Output, Quiet
from bayescli.cli.terminal import write_data, write_page
from bayescli.reports.data.formats import report_format
from bayescli.storage.output import check_files

EXAMPLE = "bayescli inspect model.json"


def inspect(model: ModelPath, *, output: Output, format: Format, quiet: Quiet) -> None:
    """Give the classical report: means, distances, canonical variates and tests."""
    from bayescli.jobs import inspect as job
    from bayescli.storage.model_file import load_model

    check_files([model], output)
    chosen_format = report_format(format, output)
    found = job.inspect(load_model(model))
    if chosen_format == "table":
        from bayescli.reports.text.inspection import inspection_page

        write_page(inspection_page(found), output)
    else:
        from bayescli.reports.data.documents import inspection_document
        from bayescli.reports.data.long_tables import inspection_rows

        write_data(chosen_format, output, found, inspection_document, inspection_rows)
