"""Where things are, in a workspace and in the shared cache."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from rocmbuild.errors import Reason, UsageError
from rocmbuild.model.settings import Settings

PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries recipes/ and patches/ inside the package; a checkout has them at its top.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent.parent
BUNDLED_RECORDS = BUNDLED / "recipes/records.json"


def cache_folder() -> Path:
    return platformdirs.user_cache_path("babs").resolve()


@dataclass(frozen=True)
class Workspace:
    root: Path

    @classmethod
    def find(cls, given: Path | None) -> "Workspace":
        if given:
            if given.exists() and not given.is_dir():
                raise UsageError(Reason.NO_WORKSPACE, f"-C {given}: not a folder")
            return cls(given.resolve())
        here = Path.cwd()
        for found in map(cls, (here, *here.parents)):
            # Fetching makes checkouts, and saves no setting.
            if found.settings_file.is_file() or (here.is_relative_to(found.checkout("")) and found.state.is_dir()):
                return found
        return cls(here)

    @property
    def settings_file(self) -> Path:
        usual, short = self.root / "babs.yaml", self.root / "babs.yml"
        if usual.exists() and short.exists():
            raise UsageError(Reason.INVALID_FILE, f"{self.root} has both babs.yaml and babs.yml", "Keep one of them.")
        return short if short.exists() else usual

    @cached_property
    def state(self) -> Path:
        return self.root / ".babs"

    @property
    def is_used(self) -> bool:
        """Whether a command has ever changed anything here."""
        return (self.state / "workspace.json").exists()

    @property
    def saved(self) -> Path:
        """Where --force keeps edits that were in the way."""
        return self.state / "saved"

    def layers(self, folder: str) -> list[Path]:
        """Returns the bundled `folder` and then the workspace's own, whose files take precedence."""
        return [root / folder for root in dict.fromkeys([BUNDLED, self.root])]

    def checkout(self, name: str) -> Path:
        return self.root / "src_projects" / name

    def builddir(self, name: str) -> Path:
        return self.root / "builddir" / name

    def log(self, name: str, phase: str) -> Path:
        return self.root / "logs" / name / f"{phase}.log"

    def record(self, kind: str, name: str) -> Path:
        return self.root / f".babs/{kind}/{name}.json"

    def outputs(self, settings: Settings) -> list[Path]:
        """The folders that babs writes to, which are never part of a source."""
        named = [path for path in (settings.prefix, settings.cache, settings.mirror) if path and "://" not in path]
        return [self.builddir(""), self.state, *map(self.resolve, named)]

    def program(self, setting: str | None) -> str | None:
        """Locates a program that the settings name. Links are not resolved, since a compiler may act on its name."""
        return str(self.root / Path(setting).expanduser()) if setting and "/" in setting else setting

    def resolve(self, path: str) -> Path:
        """Resolves a path from a settings file or recipe, which is relative to the workspace."""
        return (self.root / Path(path).expanduser()).resolve()
