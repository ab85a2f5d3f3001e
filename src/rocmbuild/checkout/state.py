"""The state that babs keeps for a checkout, in its .git/babs.json."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from rocmbuild import migrate
from rocmbuild.model.patch import Patch
from rocmbuild.records import Record, read_record, write_record


@dataclass(frozen=True)
class Series:
    """A pinned source with patches on top, as commits."""

    base: str
    patches: list[list[str]] = field(default_factory=list)  # file name, digest, the commit after it

    @property
    def commits(self) -> list[str]:
        """The base, then one for each patch. A patch that changes nothing repeats the one before."""
        return [self.base, *(commit for _, _, commit in self.patches)]

    @property
    def tip(self) -> str:
        return self.commits[-1]

    def changing(self, skipped: int = 0) -> list[list[str]]:
        """Returns the patches that change something, apart from the first `skipped` of the series."""
        pairs = list(zip(self.patches, self.commits, strict=False))[skipped:]
        return [patch for patch, before in pairs if patch[2] != before]

    def first(self, count: int) -> "Series":
        return Series(self.base, self.patches[:count])

    def plus(self, patch: Patch, commit: str) -> "Series":
        return Series(self.base, [*self.patches, [patch.path.name, patch.digest, commit]])

    def changes_to(self, patches: list[Patch]) -> list[str]:
        old = {name: digest for name, digest, _ in self.patches}
        new = {patch.path.name: patch.digest for patch in patches}
        return [
            f"patch {name} {'is new' if name not in old else 'was removed' if name not in new else 'changed'}"
            for name in sorted(old.keys() | new.keys())
            if old.get(name) != new.get(name)
        ]


@dataclass(frozen=True)
class State:
    applied: Series  # what babs's own branch builds on
    wanted: Series  # what the recipe asks for; it is ahead while that branch cannot be moved
    former: list[Series] = field(default_factory=list)  # newest first; the user's branches may build on these
    saved: list[str] = field(default_factory=list)  # the user's own commits that became patches
    move: Record = field(default_factory=dict)  # one that has begun

    @classmethod
    def read(cls, path: Path) -> "State | None":
        if not (record := read_record(path)):
            return None
        record = migrate.checkout_state(record)
        applied, wanted, *former = (Series(**each) for each in (record["applied"], record["wanted"], *record["former"]))
        return cls(applied, wanted, former, record["saved"], record["move"])

    def write(self, path: Path) -> None:
        write_record(path, asdict(self))

    @property
    def known(self) -> list[Series]:
        return [self.wanted, self.applied, *self.former]

    def is_users(self, commit: str) -> bool:
        """Whether the commit is the user's own work, which neither babs made nor a patch file holds."""
        if commit in self.saved:
            return commit not in (*self.wanted.commits, *self.applied.commits)
        return not any(commit in series.commits for series in self.known)

    def wanting(self, series: Series, is_applied: bool) -> "State":
        former = list({each.tip: each for each in self.known if each.tip != series.tip}.values())
        return replace(self, applied=series if is_applied else self.applied, wanted=series, former=former)
