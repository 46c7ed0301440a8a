"""Downloads of files in a public repository, pinned to one commit."""

from collections.abc import Iterable
from urllib.parse import quote

from harbench.schema import Download, Source


def github_archive(repository: str, commit: str) -> Download:
    """Describes the download of a whole repository in one request.

    Args:
        repository: Its `owner/name`.
        commit: The commit's hash.

    Returns:
        A download without a checksum, because the archive's bytes may change. Pin the content instead.
    """
    name = f"{repository.partition('/')[2]}-{commit[:12]}.zip"
    return Download(name, f"https://github.com/{repository}/archive/{commit}.zip")


def github_files(repository: str, commit: str, folder: str, names: Iterable[str]) -> tuple[Download, ...]:
    """`names` are paths under `folder`.

    GitHub throttles these requests, so use them only for a few files, or where the archive is far too large.
    """
    base = f"https://raw.githubusercontent.com/{repository}/{commit}/{quote(folder)}".rstrip("/")
    return tuple(Download(name, f"{base}/{quote(name)}") for name in names)


def github_sources(
    repository: str, commit: str, folder: str, names: Iterable[str], *, third_party: bool = True
) -> tuple[Source, Source]:
    """Describes the two ways to get a dataset's files from GitHub.

    Args:
        repository: Its `owner/name`.
        commit: The commit's hash.
        folder: The folder that has the files.
        names: The files' paths under `folder`.
        third_party: Whether the repository is someone else's, and not the publisher's.

    Returns:
        The archive, and after it the single files, which a mirror may hold instead.
    """
    return (
        Source((github_archive(repository, commit),), third_party=third_party),
        Source(github_files(repository, commit, folder, names), third_party=third_party),
    )
