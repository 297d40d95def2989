"""The lake as a local folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tagging_platform.core.atomic_files import replacing
from tagging_platform.core.permissions import PRIVATE_FOLDER, revoke
from tagging_platform.storage.lake.interface import Lake


class FolderLake(Lake):
    """Each key is a file beneath `root`."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        for folder in reversed(Path(key).parents):
            (self.root / folder).mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        with replacing(self.root / key) as draft:
            yield draft
            revoke(draft)

    def local_path(self, key: str) -> Path:
        if not (path := self.root / key).is_file():
            raise FileNotFoundError(f"The lake has no {key}")
        return path

    def exists(self, key: str) -> bool:
        return (self.root / key).is_file()

    def keys(self, folder: str) -> list[str]:
        files = (self.root / folder).rglob("[!.]*")
        return sorted(file.relative_to(self.root).as_posix() for file in files if file.is_file())

    def delete(self, key: str) -> None:
        (self.root / key).unlink(missing_ok=True)

    def drop_leftovers(self, folder: str) -> bool:
        for draft in (self.root / folder).rglob(".*.draft"):
            draft.unlink(missing_ok=True)
        return True
