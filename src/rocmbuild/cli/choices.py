"""Takes the targets and recipes that the user chooses by a flag or a menu, and saves them in babs.yaml."""

from collections.abc import Callable, Iterable

from rocmbuild.context import Context
from rocmbuild.display import prompts
from rocmbuild.display.screen import is_terminal
from rocmbuild.errors import Reason, UsageError
from rocmbuild.events import Notice
from rocmbuild.gpu.detect import detected_targets
from rocmbuild.model.graph import reachable, reverse
from rocmbuild.model.recipe import normalize_name
from rocmbuild.model.settings import Settings
from rocmbuild.resolve.alternatives import choose_llvm
from rocmbuild.workspace.load_settings import read_settings_file
from rocmbuild.workspace.save_setting import save_setting


def ask_for_targets(context: Context) -> list[str]:
    targets, detected = context.settings.targets, detected_targets()
    if is_terminal():
        return prompts.choose_targets(targets or detected, detected)
    if targets:
        return targets
    if not detected:
        advice = "Name one, like `--gfx gfx1100`. On a terminal, `babs configure` shows a menu by product name."
        raise UsageError(Reason.NO_TARGET, "no GPU target is set, and no AMD GPU was detected", advice)
    context.emit(Notice(f"Using the detected GPUs: {', '.join(detected)}."))
    return detected


def with_targets(
    context: Context, names: list[str] | None, recipes: Iterable[str] = (), save: bool = True, needs_gpu: bool = False
) -> Context:
    """Asks for targets if there are none, and a recipe or the caller needs them."""
    if context.settings.targets or not (needs_gpu or context.locker.lock(names, recipes).needs_targets):
        return context
    targets = ask_for_targets(context)
    if save:
        save_setting(context.workspace, "targets", targets)
    return context.with_settings(targets=targets)


def save_flags(context: Context, **flags: object) -> None:
    """Saves the settings whose flags were given."""
    if flags.get("prefix"):
        context.prefix.require_usable()
    if flags.get("toolchain"):
        choose_llvm(context.workspace, context.catalog, context.settings)  # refuses a folder that holds none
    for key in (key for key, given in flags.items() if given):
        save_setting(context.workspace, key, getattr(context.settings, key))


def with_wanted(context: Context, names: list[str], save: bool = True) -> Context:
    """Adds profiles and recipes to `build`. A recipe leaves `exclude` if it is named, but not if its profile is."""
    if not names:
        return context
    catalog, saved = context.catalog, _saved(context)
    spelled = list(dict.fromkeys(catalog.profile(name) or catalog.name(name) for name in names))
    # The first `build NAME` in an empty workspace asks for NAME, not for the default profile too.
    has_sdk = context.prefix.manifest().parts or context.prefix.is_damaged()
    is_first = "build" not in saved.model_fields_set and not has_sdk
    build = [] if is_first else list(saved.build)
    build += [name for name in spelled if not set(catalog.expand([name])) <= set(catalog.expand(build))]
    exclude = [name for name in saved.exclude if normalize_name(name) not in map(normalize_name, spelled)]
    if save:
        _save(context, saved, build, exclude)
        members = set(map(normalize_name, catalog.expand(names)))
        if skipped := [name for name in exclude if normalize_name(name) in members]:
            context.emit(Notice(f"`exclude` in babs.yaml keeps out {', '.join(skipped)}. Naming one builds it."))
    return context.with_settings(build=build, exclude=exclude)


def remove_from_wanted(context: Context, names: list[str]) -> None:
    """Takes recipes out of `build` in babs.yaml. Their dependencies that stay installed are added to it."""
    catalog, saved = context.catalog, _saved(context)
    gone = set(map(normalize_name, names))
    wanted = context.locker.lock()
    blocked = reachable(reverse(wanted.dag), (name for name in wanted.recipes if normalize_name(name) in gone))
    gone |= set(map(normalize_name, blocked))
    build = [name for name in saved.build if catalog.profile(name) or normalize_name(name) not in gone]
    companions = [each for name, listed in catalog.release.companions.items() if name not in blocked for each in listed]
    implied = [*catalog.expand(build), *companions]
    exclude = list(dict.fromkeys([*saved.exclude, *(name for name in implied if name in blocked)]))
    covered = context.with_settings(build=build, exclude=exclude).locker.lock().recipes
    staying = (wanted.recipes.keys() & context.prefix.manifest().recipes.keys()) - blocked
    _save(context, saved, build + sorted(staying - covered.keys()), exclude)


def _saved(context: Context) -> Settings:
    document = read_settings_file(context.workspace)
    document.data = {key: value for key, value in document.data.items() if key in ("build", "exclude")}
    return document.as_model(Settings)


def _save(context: Context, saved: Settings, build: list[str], exclude: list[str]) -> None:
    for key, value in (("build", build), ("exclude", exclude)):
        if value != getattr(saved, key):
            save_setting(context.workspace, key, value)


def stand_in_prompt(assume_yes: bool) -> Callable[[list[str]], bool]:
    def confirm(names: list[str]) -> bool:
        question = f"The source of {', '.join(names)} cannot be reached. Use stand-ins (prebuilt packages) instead?"
        return assume_yes or not is_terminal() or prompts.confirm(question)

    return confirm
