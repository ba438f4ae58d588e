"""The private copies of rows under LARP_HOME, and whether their releases can still be found."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from larp.errors import LarpError
from larp.release.manifest import NAME, Manifest
from larp.release.private import Private


@dataclass(frozen=True)
class PrivateCopy:
    private: Private
    made: date
    size: int
    release: Path | None
    """Where its release is now, if that was found."""
    last_seen: Path | None

    @property
    def id(self) -> str:
        return self.private.release_id[:8]


def private_copies() -> list[PrivateCopy]:
    """The oldest comes first. A release that is still being written is left out."""
    finished = [each for each in Private.all() if each.report.exists() and not each.place().draft]
    places = {each: each.known_folders() for each in finished}
    # Looking at the neighbours too finds a release that was renamed, and a later version.
    parents = {folder.parent for folders in places.values() for folder in folders}
    found = dict(release for parent in sorted(parents) for release in _releases_in(parent))
    made = {each: each.report.stat().st_mtime for each in finished}
    return [
        PrivateCopy(
            each,
            date.fromtimestamp(made[each]),
            sum(path.stat().st_size for path in each.folder.rglob("*") if path.is_file()),
            found.get(each.release_id),
            places[each][-1] if places[each] else None,
        )
        for each in sorted(finished, key=made.__getitem__)
    ]


def copies_named(name: str, copies: Sequence[PrivateCopy]) -> list[PrivateCopy]:
    """`name` is a copy's id, a release's folder, or the place of a release that has gone."""
    folder = Path(name)
    if (folder / NAME).exists():
        private = Private.of(Manifest.read(folder))
        named = [each for each in copies if each.private == private]
    else:
        gone = [each for each in copies if each.last_seen == folder.resolve() and not each.release]
        named = gone or [each for each in copies if name in (each.id, each.private.release_id)]
    if not named:
        raise LarpError(f"No private copy belongs to {name!r}. `larp cache` lists them.")
    return named


def _releases_in(parent: Path) -> Iterator[tuple[str, Path]]:
    with suppress(OSError):
        for folder in sorted(parent.iterdir()):
            with suppress(LarpError):
                yield Manifest.read(folder).release_id, folder
