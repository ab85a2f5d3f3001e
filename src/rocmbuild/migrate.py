"""Every repair of data that an earlier release stored. The rest of babs knows only today's formats."""

import re
import shutil
from pathlib import Path

from rocmbuild.cache.binary_cache import BinaryCache
from rocmbuild.cache.downloads import pull_source
from rocmbuild.host.git import BRANCH, Git, GitError
from rocmbuild.model.source import Packages, Pin, Source, public_url
from rocmbuild.records import Record, digest, read_record
from rocmbuild.store.artifacts import Store
from rocmbuild.store.registry import registered
from rocmbuild.store.repositories import bare, keep, write_config
from rocmbuild.workspace.paths import Workspace

# A workspace's file under the old name goes on replacing the bundled patch, or switching it off.
RENAMED_PATCHES = {
    "hip/0001-define-the-wavefront-size-from-the-gpu-family.patch": (
        "0001-define-the-wavefront-size-that-the-code-is-compiled-for.patch"
    ),
}

# Until sources had trees, each was stored under a text that named its origin too.


def old_sources_folder(workspace: Workspace) -> Path:
    return workspace.state / "fetched"


def fetched_source(workspace: Workspace, store: Store, name: str, pin: Pin) -> Record:
    """Returns what the workspace had fetched for this pin, according to its old record."""
    old = read_record(old_sources_folder(workspace) / f"{name}.json")
    is_named = isinstance(pin, Packages) and pin.is_named
    if not old or old["by_choice"] != is_named:
        return {}
    is_checked = isinstance(pin, Source) and pin.tree  # then the files decide, whatever they were called
    return _reviewed(store, pin, old) if is_checked or (old["origin"], old["pin"]) in _old_names(pin) else {}


def forget_fetched_source(workspace: Workspace, name: str) -> None:
    (old_sources_folder(workspace) / f"{name}.json").unlink(missing_ok=True)


def stored_source(store: Store, pin: Pin, key: list[str]) -> Record:
    """Returns the store's old entry for an origin's key. Only the keys of git and `url` have changed."""
    if isinstance(pin, Packages):
        return {}
    origin, old_key = ("git", [key[1], _old_pin(pin)]) if key[0] == "git" else ("url", ["url", *key])
    old = read_record(store.root / "pins" / f"{digest(old_key)}.json")
    found = _reviewed(store, pin, old | {"origin": origin}) if old else {}
    return {"commit": found["commit"], "upstream": found["upstream"]} if found else {}


def cached_source(cache: BinaryCache, store: Store, name: str, pin: Pin) -> Record:
    """Returns the entry that a mirror or shared cache has under one of the pin's old names."""
    for origin, text in _old_names(pin):
        old = pull_source(cache, store, name, [origin, text])
        if old and (found := _reviewed(store, pin, old | {"origin": origin})):
            return found
    return {}


def _old_names(pin: Pin) -> list[tuple[str, str]]:
    if isinstance(pin, Packages) and not pin.instead_of:
        return [("conda-forge", pin.content_id)]
    source = pin.instead_of if isinstance(pin, Packages) else pin
    assert source
    text = _old_pin(source)
    if isinstance(pin, Packages):
        names = {"stand-in": f"{text} as {pin.content_id}"}
    else:
        archives = {"debian": pin.debian, "pypi": pin.pypi}
        names = {"git" if pin.git else "url": text}
        names |= {origin: f"{text} as {archive.identity}" for origin, archive in archives.items() if archive}
    # The first release kept the credentials in the URL.
    urls = dict.fromkeys([source.address, source.git or source.address])
    return [(origin, name.replace(source.address, url, 1)) for origin, name in names.items() for url in urls]


def _old_pin(source: Source) -> str:
    if source.sha256 and not source.git:
        return source.sha256
    words = [source.address, source.version]
    words += [archive.identity for archive in (source.debian, source.pypi) if archive and not source.git]
    words += ["with submodules"] if source.submodules else []
    words += [f"only {folder}" for folder in source.only] + [f"submodule {each}" for each in source.only_submodules]
    return " ".join(words + ([f"at {source.commit}"] if source.commit else [])).strip()


def _reviewed(store: Store, pin: Pin, old: Record) -> Record:
    """A commit from git may lack a submodule, which makes it useless, or hold a token, which is taken out."""
    commit, repository = old["commit"], store.repository(old["commit"])
    found = {"origin": old["origin"], "commit": commit, "can_move": old.get("can_move", False), "upstream": ""}
    if old["origin"] != "git" or isinstance(pin, Packages):
        return found
    if not repository.exists():
        return found | {"upstream": old["upstream"]} if old.get("upstream") else {}
    git, url = bare(repository), pin.git or ""
    try:
        message = git("cat-file", "commit", commit).partition("\n\n")[2]
        if pin.submodules and "Submodules: complete" not in message and _lacks_submodule(git, commit):
            return {}
    except GitError:
        return {}
    write_config(repository, commit)
    flattened = re.search(r" \(([0-9a-f]+)\)$", message, re.MULTILINE) if pin.only or pin.submodules else None
    found["upstream"] = flattened[1] if flattened else commit
    if public_url(url) != url and message.startswith(url):
        with store.scratch() as scratch:
            copy = Path(shutil.copytree(repository, scratch / "copy"))
            found["commit"] = bare(copy).commit(git.tree_of(commit), [], message.replace(url, public_url(url)))
            bare(copy)("update-ref", f"refs/heads/{BRANCH}", found["commit"])
            shutil.rmtree(copy / "logs", ignore_errors=True)
            (copy / "objects" / commit[:2] / commit[2:]).unlink(missing_ok=True)
            keep(store, copy, found["commit"])
    return found


def _lacks_submodule(git: Git, commit: str) -> bool:
    folders = set(git.paths("ls-tree", "-r", "-d", "--name-only", commit))
    files = map(Path, git.paths("ls-tree", "-r", "--name-only", commit))
    for listing in (path for path in files if path.name == ".gitmodules"):
        for setting in git.paths("config", f"--blob={commit}:{listing}", "--list"):
            key, _, value = setting.partition("\n")
            if key.endswith(".path") and str(listing.parent / value) not in folders:
                return True
    return False


def checkout_state(record: Record) -> Record:
    """Fills in the fields that the first release did not write to a checkout's .git/babs.json."""
    return {"wanted": record["applied"], "former": [], "saved": [], "move": {}} | record


def likely_owner(store: Store, workspace: Workspace, prefix: Path, recipes: dict[str, Record]) -> Workspace:
    """Earlier releases recorded no owner of an SDK. Returns the workspace that built most of its `recipes`."""

    def share(candidate: Workspace) -> tuple[int, int]:
        built = {name: read_record(candidate.record("built", name)).get("artifact") for name in recipes}
        return sum(map(bool, built.values())), sum(built[name] == recipes[name]["artifact"] for name in recipes)

    users = [each for each, prefixes in registered(store.root).items() if prefix in prefixes]
    return max([workspace, *users], key=share)


def has_only_checks(build_folder: Path) -> bool:
    """Earlier releases ran a recipe's checks without marking its build folder as theirs."""
    return (build_folder / "check/rocm.memo").exists()


def ignore_in_checkout(checkout: Path, name: str) -> None:
    """The first release's checkouts lack some of the names that .git/info/exclude has today."""
    if name not in (excluded := checkout / ".git/info/exclude").read_text(errors="replace").split():
        with excluded.open("a") as file:
            file.write(f"\n{name}\n")
