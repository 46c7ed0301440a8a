from typing import Annotated

import typer
from typer import Argument, Option


def command(
    model: Annotated[str, Argument(metavar="MODEL", help="A Python file, or a baseline by name.")],
    dataset: Annotated[
        str, Option("--dataset", "-d", metavar="ID[:TASK]", help="Where the few trial windows come from.")
    ] = "shoulder_watch",
    timeout: Annotated[
        float | None, Option(min=0.001, metavar="SECONDS", help="The limit for one fit.")
    ] = None,
) -> None:
    """Try a model against the contract, in seconds."""
    from harbench.evaluation.check import check
    from harbench.evaluation.choosing import choose_model, choose_view

    code, failed = choose_model(model), False
    for finding in check(code, choose_view(dataset), timeout):
        print(f"{finding.verdict:7}{finding.text}")
        failed |= finding.verdict == "failed"
    raise typer.Exit(int(failed))
