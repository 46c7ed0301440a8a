"""A dataset's card, as Markdown. It needs no table, and no heavy library."""

from collections.abc import Iterator, Mapping
from urllib.parse import quote

from harbench.hub.counts import explained_differences
from harbench.hub.manifest import Manifest
from harbench.reports.cards import sections as section
from harbench.reports.cards.facts import Facts, manifest_facts, shipped_facts
from harbench.reports.cards.text import code, paragraph, table
from harbench.reports.markdown import escape
from harbench.schema import Counts, Description
from harbench.schema.description import CHECKED_ON


def dataset_card(description: Description, manifest: Manifest | None = None) -> str:
    """The card of the dataset, or with a manifest, of that copy."""
    return card_markdown(description, card_sections(description, manifest))


def best_card(description: Description, manifest: Manifest | None) -> str:
    """Falls back on the stored copy's figures where those of a complete one do not ship."""
    shipped = not (manifest and manifest.imported) and shipped_facts(description)
    return dataset_card(description, None if shipped else manifest)


def card_title(description: Description) -> str:
    return description.id + f": {description.title}" * (description.title != description.id)


def card_markdown(description: Description, sections: Mapping[str, str]) -> str:
    blocks = [f"## {heading}\n\n{text}" if heading else text for heading, text in sections.items()]
    return "\n\n".join([f"# {escape(card_title(description))}", *blocks]) + "\n"


def card_sections(
    description: Description, manifest: Manifest | None = None, *, picture: str = ""
) -> dict[str, str]:
    """Markdown by heading. The opening has none. `picture` is a relative path."""
    facts = shipped_facts(description)
    if manifest and (manifest.imported or facts is None or facts.fingerprint != manifest.fingerprint):
        facts = manifest_facts(manifest)
    whole = manifest is None or manifest.is_ranked(description)
    of_copy = "" if whole else " in this copy"
    sections = {
        "": _opening(description, manifest, picture),
        f"Content{of_copy}": _content(description, facts, manifest),
        "Licence": section.licence(description),
        "Citation": section.citation(description),
        "Sources": section.sources(description),
        "Channels": section.channels(description, facts),
        "Tasks": section.tasks(description, facts),
        f"Classes{of_copy}": section.classes(description, facts),
        "Splits": section.splits(description, facts),
        "Across datasets": section.cross_view(description),
        "Known defects and leaks": section.defects(description),
        f"Audit findings{of_copy}": section.audit(facts) if facts else (),
        f"Repairs{of_copy}": section.repairs(facts) if facts else (),
    }
    texts = {heading: "\n\n".join(filter(None, blocks)) for heading, blocks in sections.items()}
    return {heading: text for heading, text in texts.items() if text}


def picture_markdown(description: Description, path: str) -> str:
    return f"![A labelled stretch of {escape(description.id)}]({quote(path)})"


def _opening(description: Description, manifest: Manifest | None, picture: str) -> Iterator[str]:
    yield paragraph(description.summary)
    if not (manifest and manifest.imported):
        checked = f"**The converter was checked on {CHECKED_ON[description.checked_on]}.**"
        yield f"{checked} {escape(description.checked_note)}".strip()
        yield code(f"harbench fetch {description.id}")
    if picture:
        yield picture_markdown(description, picture)


def _content(description: Description, facts: Facts | None, manifest: Manifest | None) -> Iterator[str]:
    if manifest and manifest.imported:
        yield "This dataset was imported. It is never ranked."
    elif manifest and not manifest.is_ranked(description):
        yield (
            "**This copy is unranked: it may be an excerpt or an edit.** The measured figures on this card "
            "are those of this copy, not of the dataset."
        )
    elif facts:
        yield "The figures on this card were measured on the complete data."
    else:
        yield "No complete copy has been measured, so this card has no class counts or audit of its own."
    published = _amounts(description.published)
    measured = _amounts(facts) if facts else {}
    rows = ([what, measured.get(what), published.get(what)] for what in measured | published)
    yield table(["Count", "Measured", "Expected"], rows)
    if manifest and manifest.matched:
        yield from map(paragraph, explained_differences(description.published, manifest))
    if facts:
        yield paragraph(f"Fingerprint: {facts.fingerprint}")


def _amounts(counts: Counts | Facts) -> dict[str, int]:
    amounts = {"subjects": counts.subjects, "recordings": counts.recordings}
    amounts |= {f"rows of {stream}": rows for stream, rows in counts.rows.items()}
    return {what: amount for what, amount in amounts.items() if amount}
