"""Regenerates cards/, and the facts that ship in harbench/reports/cards/measured/.

Each dataset whose pinned content is in the store (HARBENCH_HOME) is measured and drawn again. The others
keep the facts and the picture that they have. Then all the text is written.
"""

import argparse
from pathlib import Path

from harbench.datasets import registry
from harbench.hub import inventory, store
from harbench.reports.cards.card import picture_path
from harbench.reports.cards.catalogue import folder_text, may_be_pictured
from harbench.reports.cards.facts import FACTS_FOLDER, facts_json
from harbench.reports.cards.measures import measure
from harbench.reports.plots import plot_dataset

CARDS = Path(__file__).parents[1] / "cards"


def main() -> None:
    known = {converter.description.id: converter.description for converter in registry.built_in()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID", help="measure and draw only these")
    parser.add_argument("--text-only", action="store_true", help="measure and draw nothing")
    parser.add_argument(
        "--excerpts",
        action="store_true",
        help="draw the named datasets from copies that you know to be real but incomplete",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.ids) - set(known):
        parser.error(f"no such dataset: {', '.join(sorted(unknown))}")

    (CARDS / "pictures").mkdir(parents=True, exist_ok=True)
    FACTS_FOLDER.mkdir(exist_ok=True)
    for name in [] if arguments.text_only else arguments.ids or known:
        description, entry = known[name], inventory.entry(name)
        complete = entry.ranked and entry.manifest and entry.manifest.fingerprint == description.fingerprint
        if complete:
            (FACTS_FOLDER / f"{name}.json").write_bytes(facts_json(measure(store.load(name))))
            print(f"{name}: measured")
        elif arguments.ids:
            print(f"{name}: not measured, since the store holds no copy with the pinned fingerprint")
        if may_be_pictured(description) and (complete or (arguments.excerpts and arguments.ids)):
            plot_dataset(store.load(name), CARDS / picture_path(description), small=True)

    pictures = {path.relative_to(CARDS).as_posix() for path in CARDS.glob("pictures/*")}
    files = folder_text(list(known.values()), pictures)
    for path in CARDS.glob("*.md"):
        if path.name not in files:
            path.unlink()
    for file, text in files.items():
        (CARDS / file).write_bytes(text.encode())


if __name__ == "__main__":
    main()
