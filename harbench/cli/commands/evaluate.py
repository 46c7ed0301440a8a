import sys
from contextlib import closing, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from harbench.cli.printing import print_json, print_table, say


def command(
    models: Annotated[list[str], Argument(metavar="MODEL...", help="Python files, or baselines by name.")],
    dataset: Annotated[
        list[str] | None,
        Option(
            "--dataset", "-d", metavar="ID[:TASK]", help="Fetched if missing. Default: those already fetched."
        ),
    ] = None,
    protocol: Annotated[
        str | None, Option(metavar="NAME", help="Default: self, or cross with --source or --target.")
    ] = None,
    source: Annotated[list[str] | None, Option(metavar="ID", help="Train on this dataset.")] = None,
    target: Annotated[list[str] | None, Option(metavar="ID", help="Test on this dataset.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="Gets one JSON file per record.")] = Path("results"),
    jobs: Annotated[int, Option(metavar="N", help="Trials to run at once. They share the cores.")] = 1,
    seed: Annotated[int | None, Option(metavar="N", help="Default: 0, the ranked seed.")] = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Run seeds 0 to N-1, and show the spread.")] = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="The limit for one trial.")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the trials on this Dask scheduler's workers.")
    ] = None,
    save_model: Annotated[
        bool, Option("--save-model", help="Also fit on all the data, and keep that model in --out.")
    ] = False,
    report: Annotated[bool, Option("--report", help="Also write an HTML page per model to --out.")] = False,
    json: Annotated[bool, Option("--json", help="Print the records instead of a table.")] = False,
) -> None:
    """Score models on frozen splits."""
    from harbench.deploy.saving import save_models
    from harbench.evaluation.evaluate import evaluate
    from harbench.evaluation.workers.local import LocalWorkers
    from harbench.reports.tables.run_summary import summary_notes, summary_tables

    try:
        results = evaluate(
            models,
            datasets=dataset or (),
            protocol=protocol,
            sources=source or (),
            targets=target or (),
            out=out,
            jobs=jobs,
            seed=seed,
            seeds=seeds,
            timeout=timeout,
            scheduler=scheduler,
        )
        if save_model and results.asked:
            with closing(LocalWorkers(1, timeout)) as local:
                save_models(*results.asked[:3], results, local, results.asked[3], out)
    except KeyboardInterrupt:
        say("Interrupted. Run the same command to resume at the next trial.")
        raise typer.Exit(130) from None
    if json:
        print_json(results.records)
    else:
        for table in summary_tables(results.records):
            print(f"\n{table.title}")
            print_table(table.header, table.rows)
        if notes := summary_notes(results.records):
            print("", *notes, sep="\n")
    if results.saved:
        with redirect_stdout(sys.stderr if json else sys.stdout):
            _print_device_cost(results.saved)
    if results.records:
        say(f"\nWrote {len(results.records)} record{'s' * (len(results.records) > 1)} to {out}.")
    if report:
        from harbench.reports.site.web_page import write_reports

        for page in write_reports(results.records, out):
            say(f"Wrote {page}.")
    if results.unsaved:
        say(f"Could not save: {'; '.join(one.label for one in results.unsaved)}. The causes are above.")
    if results.failures:
        say(
            f"No score for: {'; '.join(failure.label for failure in results.failures)}. The causes are above."
        )
    if results.failures or results.unsaved:
        raise typer.Exit(1)


def _print_device_cost(folders: list[Path]) -> None:
    from harbench.cli.tables import print_tables
    from harbench.deploy.saved_model import read_saved
    from harbench.reports.tables.device_cost import device_notes, device_table

    models = {folder: read_saved(folder) for folder in folders}
    print_tables({"Device cost": device_table(models)}, None)
    print("", *device_notes(models), sep="\n")
