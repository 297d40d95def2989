"""Keeps the results of costly steps for the next build, each under a digest of its inputs."""

import hashlib
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import polars as pl
from scipy import sparse

from tagging_platform.core.atomic_files import replacing
from tagging_platform.core.permissions import PRIVATE_FOLDER

Arrays: TypeAlias = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Memo:
    """Without a `folder`, it keeps nothing. Every result depends on `basis` too."""

    folder: Path | None = None
    basis: str = ""
    _used: set[Path] = field(default_factory=set)

    def under(self, *inputs: object) -> Self:
        """The same memo, for results that also depend on `inputs`."""
        return replace(self, basis=digest(self.basis, inputs)) if self.folder else self

    def arrays(self, compute: Callable[[], Arrays]) -> Arrays:
        """The result that is kept for this basis, or else a new one."""
        if not self.folder:
            return compute()
        self._used.add(file := self.folder / f"{self.basis}.npz")
        with (
            suppress(OSError, EOFError, ValueError, zipfile.BadZipFile),
            file.open("rb") as stream,
            np.load(stream) as kept,
        ):
            return dict(kept)
        result = compute()
        self.folder.mkdir(PRIVATE_FOLDER, parents=True, exist_ok=True)
        # An erasure may delete the folder at any moment.
        with suppress(FileNotFoundError), replacing(file) as draft, draft.open("wb") as output:
            np.savez(output, allow_pickle=False, **result)
        return result

    def frames(self, compute: Callable[[], Mapping[str, pl.DataFrame]]) -> dict[str, pl.DataFrame]:
        """As `arrays`, for frames of numbers with no nulls."""
        arrays = self.arrays(
            lambda: {
                f"{name}.{column.name}": column.to_numpy()
                for name, frame in compute().items()
                for column in frame
            }
        )
        frames: dict[str, list[pl.Series]] = defaultdict(list)
        for key, values in arrays.items():
            name, _, column = key.partition(".")
            frames[name].append(pl.Series(column, values))
        return {name: pl.DataFrame(columns) for name, columns in frames.items()}

    def forget_unused(self) -> None:
        """What this build did not ask for may rest on rows that have since been taken out."""
        for file in set(self.folder.glob("*")) - self._used if self.folder else ():
            file.unlink(missing_ok=True)


NO_MEMO = Memo()


def digest(*values: object) -> str:
    """Of plain values, arrays and frames, and of the tuples and dataclasses that hold them."""
    total = hashlib.sha256()
    for part in _parts(values):
        total.update(part)
    return total.hexdigest()


def _parts(value: object) -> Iterator[bytes | memoryview]:
    match value:
        case str() | int() | float():
            yield f"{value!r},".encode()
        case tuple() | list():
            yield f"{len(value)}:".encode()
            for each in value:
                yield from _parts(each)
        case np.ndarray() if value.dtype == object:
            yield from _parts(value.tolist())
        case np.ndarray():
            yield f"{value.dtype}{value.shape}".encode()
            yield np.ascontiguousarray(value).data
        case pl.DataFrame():
            yield from _parts([column.to_numpy() for column in value])
        case sparse.csr_array():
            yield from _parts((value.shape, value.indptr, value.indices, value.data))
        case _ if is_dataclass(value):
            yield from _parts([getattr(value, each.name) for each in fields(value)])
        case _:
            raise TypeError(f"A {type(value).__name__} has no digest.")
