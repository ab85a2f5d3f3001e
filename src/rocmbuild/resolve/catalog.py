"""All the recipes and profiles that a workspace can see."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

from rocmbuild.errors import Reason, UsageError, closest
from rocmbuild.model.patch import Patch
from rocmbuild.model.recipe import BuildType, Recipe, normalize_name
from rocmbuild.model.release import Release
from rocmbuild.resolve.checksums import Checksums
from rocmbuild.workspace.paths import BUNDLED
from rocmbuild.yamlfile import Document

NOT_BUILT = {"summary", "license", "aliases", "advised_for", "evidence", "cost", "tests"}


@dataclass(frozen=True)
class Entry:
    """A recipe with its overrides applied, and where it was written."""

    recipe: Recipe
    file: Path = Path()
    document: Document = field(default_factory=Document)
    patches: list[Patch] = field(default_factory=list)
    published: Checksums = field(default_factory=dict)  # of the bundled recipe of this name, if there is one
    changed_parts: frozenset[str] = frozenset()  # against that, or else against the user's own file
    checkout: Path = Path()

    @cached_property
    def changes(self) -> set[str]:
        """The keys that the user has changed and that matter to a build, and "patches" if any is theirs."""
        return {part.partition(".")[0] for part in self.changed_parts} - NOT_BUILT

    @property
    def is_bundled(self) -> bool:
        return self.file.is_relative_to(BUNDLED / "recipes")

    @property
    def is_public(self) -> bool:
        """Whether it fetches only what babs's own recipe of this name does."""
        return bool(self.published) and not self.changes & {"source", "stand_in", "conda_forge"}

    def has_published(self, part: str) -> bool:
        return part in self.published and part not in self.changed_parts


@dataclass(frozen=True)
class Catalog:
    release: Release
    entries: Mapping[str, Entry]
    release_document: Document = field(default_factory=Document)
    hidden_profiles: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)  # about files of the user's that may not do what they meant

    @cached_property
    def recipes(self) -> dict[str, Recipe]:
        return {name: entry.recipe for name, entry in self.entries.items()}

    @cached_property
    def _spelling(self) -> dict[str, str]:
        return {normalize_name(name): name for name in self.entries}

    @cached_property
    def _profile_spelling(self) -> dict[str, str]:
        """A recipe of the user's own hides a bundled profile of its name, which a later release may have added."""
        return {normalize_name(name): name for name in self.release.profiles if name not in self.hidden_profiles}

    def build_type(self, name: str, default: BuildType) -> BuildType:
        recipe = self.recipes[name]
        return recipe.build_type or (default if recipe.source or recipe.files else "release")

    def has(self, typed: str) -> bool:
        return normalize_name(typed) in self._spelling

    def name(self, typed: str, where: str = "") -> str:
        """The recipe's own spelling of a name."""
        if name := self._spelling.get(normalize_name(typed)):
            return name
        advice = self.suggestion(typed)
        for names, instead in self.release.lacking.items():
            if normalize_name(typed) in map(normalize_name, names.split()):
                advice = f"This release does not have it. {instead}"
        if profile := self.profile(typed):
            advice = f"That is a profile; `babs list {profile}` shows its recipes."
        raise UsageError(Reason.UNKNOWN_NAME, f"{where + ': ' if where else ''}no recipe is named '{typed}'", advice)

    def suggestion(self, typed: str) -> str:
        near = closest(typed, sorted([*self.entries, *self.release.profiles]))
        return f"Did you mean '{near}'?" if near else "`babs list` shows the recipes."

    def called(self, typed: str) -> str | None:
        """The profile or recipe that a word on the command line means: by its name, an alias, or with dots for `_`."""
        aliases = [*self.release.aliases.items(), *((name, recipe.aliases) for name, recipe in self.recipes.items())]
        spelling = {normalize_name(alias): name for name, others in aliases for alias in others}
        spelling |= self._spelling | self._profile_spelling
        return spelling.get(normalize_name(typed)) or spelling.get(normalize_name(typed.replace(".", "")))

    def profile(self, typed: str) -> str | None:
        return self._profile_spelling.get(normalize_name(typed))

    def expand(self, names: Iterable[str], where: str = "") -> list[str]:
        """The recipes that names of profiles or recipes stand for. Inside a profile, its own name means the recipe."""
        found: list[str] = []
        opened: set[str] = set()
        unread = [(typed, where, "") for typed in names]
        for typed, place, parent in unread:
            profile = typed if parent and typed in self.hidden_profiles else self.profile(typed)
            if not profile or profile == parent:
                found.append(self.name(typed, place))
            elif profile not in opened:
                opened.add(profile)
                line = self.release_document.where("profiles", profile)
                unread += [(member, line, profile) for member in self.release.profiles[profile]]
        return list(dict.fromkeys(found))

    @cached_property
    def dag(self) -> dict[str, dict[str, str]]:
        """Every dependency that a recipe may have, the optional ones too, each with the line that names it."""
        dag = {}
        for name, entry in sorted(self.entries.items()):
            lines = {typed: entry.document.where("optional", typed) for typed in entry.recipe.optional}
            lines |= {typed: entry.document.where("depends", index) for index, typed in enumerate(entry.recipe.depends)}
            dag[name] = {self.name(typed, where): where for typed, where in lines.items()}
        return dag

    @cached_property
    def optional(self) -> dict[tuple[str, str], str]:
        """For a recipe and one of its optional dependencies, what is lost without that dependency."""
        return {
            (name, self.name(typed)): loss for name in self.dag for typed, loss in self.recipes[name].optional.items()
        }

    @cached_property
    def order(self) -> list[str]:
        """Every recipe, dependencies first."""
        sorter, order = TopologicalSorter(self.dag), []
        try:
            sorter.prepare()
        except CycleError as error:
            circle = error.args[1][::-1]
            lines = [self.dag[name][other] for name, other in pairwise(circle)]
            message = f"{lines[0]}: the dependencies form a cycle: {' -> '.join(circle)}"
            raise UsageError(Reason.CYCLE, message, f"Remove one of them: {', '.join(lines)}") from None
        while level := sorted(sorter.get_ready()):
            order += level
            sorter.done(*level)
        return order
