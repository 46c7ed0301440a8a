"""Fits pages that are written for the repository into the site, where the manual is the folder `manual/`."""

import re
from pathlib import Path

from markdown.extensions.toc import slugify
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
DOCS, EXAMPLES = ROOT / "docs", ROOT / "examples"
TAKEN_IN = {"changelog.md": ROOT / "CHANGELOG.md", "contributing.md": ROOT / "CONTRIBUTING.md"}
# MkDocs refuses a link that leaves the manual, unless it has a scheme. This one is removed afterwards.
SITE = "harbench-site:"


def on_config(config: MkDocsConfig) -> None:
    config.theme.static_templates.clear()  # 404.html and the sitemap need the site's public address


def on_files(files: Files, config: MkDocsConfig) -> None:
    pages = {name: path.read_text("utf-8") for name, path in TAKEN_IN.items()}
    for name, text in (pages | {"examples.md": examples_page()}).items():
        files.append(File.generated(config, name, content=text))


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    folder = ROOT if page.file.src_uri in TAKEN_IN else DOCS
    return re.sub(
        r"(?<=\]\()([\w./-]+)(#[^)\s]*)?(?=\))",
        lambda link: address((folder / link[1]).resolve(), link[2] or "") or link[0],
        markdown,
    )


def on_page_content(html: str, **_: object) -> str:
    # In a table, GitHub needs a backslash before a bar even inside code, and MkDocs would show it.
    html = re.sub(r"<td.*?</td>", lambda cell: cell[0].replace("\\|", "|"), html)
    return html.replace(f'href="{SITE}', 'href="../')


def address(path: Path, anchor: str) -> str | None:
    """Where a file of the repository is on the site. MkDocs reports a link that gets None."""
    if not path.exists() or not path.is_relative_to(ROOT):
        return None
    match path.relative_to(ROOT).parts:
        case ["docs", *inside]:
            return "/".join(inside) + anchor
        case ["README.md"]:
            return "index.md"
        case [name] if name.lower() in TAKEN_IN:
            return name.lower() + anchor
        case ["examples", *inside]:
            return "#".join(["examples.md", *(slugify(name, "-") for name in inside)])
        case ["cards", *inside]:
            return f"{SITE}cards/{site_page(inside)}{anchor}"
        case ["leaderboards", *inside]:
            return f"{SITE}{site_page(inside)}{anchor}"
    return None


def site_page(parts: list[str]) -> str:
    name = "/".join(parts) or "README.md"
    return name.replace("README.md", "index.md").replace(".md", ".html")


def examples_page() -> str:
    files = sorted(path for path in EXAMPLES.iterdir() if path.suffix in (".py", ".toml"))
    listings = (f"## `{one.name}`\n\n```{one.suffix[1:]}\n{one.read_text('utf-8')}```" for one in files)
    return "\n\n".join(["# Examples", "These files are in the repository's folder `examples/`.", *listings])
