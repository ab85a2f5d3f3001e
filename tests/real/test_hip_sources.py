"""The real sources of the `hip` profile, from servers on loopback that answer as GitHub does, on a host without apt."""

import json
import re
import shutil

import platformdirs
import pytest
from harness import ROOT, git, write
from web_server import REFUSALS, web_server

from rocmbuild.model.recipe import Recipe
from rocmbuild.sources.archives import commit_folder, unpacked_root
from rocmbuild.sources.origins.debian import DebianSources
from rocmbuild.sources.transfer import Transfer
from rocmbuild.store.artifacts import Store
from rocmbuild.yamlfile import read_document

GITHUB, SNAPSHOT = "https://github.com", "https://snapshot.debian.org"
STORE = platformdirs.user_cache_path("babs")
SAME_IN_GIT = ["hip", "rocminfo", "rocm_smi_lib", "rocPRIM", "rocRAND"]
REPACKED = ["comgr", "device_libs", "hipcc", "rocr_runtime"]


def source_of(name):
    return read_document(next(ROOT.glob(f"recipes/*/{name}.yaml"))).as_model(Recipe).source


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A folder with each archive at the paths of its URLs, and with a repository wherever git has the same files."""
    folder, downloads = tmp_path_factory.mktemp("served"), {}
    for name in SAME_IN_GIT + REPACKED:
        source, scratch = source_of(name), tmp_path_factory.mktemp(name)
        archive = source.debian
        if archive.sha256 not in downloads:
            transfer = Transfer(name, scratch / "log", Store(STORE), lambda event: None)
            downloads[archive.sha256] = DebianSources(archive, source.ref, None).get(archive, scratch, transfer)
        file = downloads[archive.sha256]
        for url in [archive.url] if archive.url else source.url:
            write(folder / url.split("/", 3)[3], file.read_bytes())
        if name in SAME_IN_GIT:
            repository = folder / source.git.split("/", 3)[3]
            git(repository, "tag", source.ref, commit_folder(unpacked_root(file), repository, name))
    return folder


@pytest.fixture
def hosts(served, workspace):
    """A clone of babs whose recipes name the two servers."""
    workspace.as_clone()
    with web_server(served) as forge, web_server(served) as snapshot:
        for recipe in workspace.root.glob("recipes/*/*.yaml"):
            recipe.write_text(recipe.read_text().replace(GITHUB, forge.url).replace(SNAPSHOT, snapshot.url))
        workspace.publish()
        (programs := workspace.folder / "bin").mkdir()
        for program in ("git", "sh"):
            (programs / program).symlink_to(shutil.which(program))
        shutil.copytree(STORE / "wheels", workspace.cache / "wheels")
        workspace.env |= {"PATH": str(programs), "BABS_ORIGINS": "git,url,debian,pypi,stand-in", "PIP_NO_INDEX": "1"}
        workspace.time_limit = 600
        yield forge


def fetch(workspace):
    """Returns the output, and the origin of each source that arrived. babs has checked each against its tree."""
    output = workspace.run("fetch", "hip", status=1)
    records = {path.stem: json.loads(path.read_text()) for path in workspace.root.glob(".babs/sources/*.json")}
    assert not any(record["is_untested"] for record in records.values())
    return output, {name: record["origin"] for name, record in records.items()}


@pytest.mark.parametrize("kind", REFUSALS)
def test_they_arrive_although_github_refuses(workspace, hosts, kind):
    hosts.refusal, cause = REFUSALS[kind]
    output, origins = fetch(workspace)
    assert origins == dict.fromkeys(SAME_IN_GIT + REPACKED, "url") | {"rocm_core": "stand-in"}
    for name in ("hip_headers", "rocm_cmake"):
        assert re.search(rf"(?i){name}.*\n +url: .*{cause}.*\n +git: .*{cause}.*\n +stand-in: it needs apt", output)


def test_git_serves_where_it_has_the_tested_tree_and_a_moved_tag_is_refused(workspace, hosts, served):
    moved, source = served / "ROCm/rocminfo", source_of("rocminfo")
    tested = git(moved, "rev-parse", source.ref)
    empty = git(moved, "hash-object", "-wt", "tree", "/dev/null")
    git(moved, "tag", "-f", source.ref, git(moved, "commit-tree", "-m", "Moved", empty))
    try:
        output, origins = fetch(workspace)
    finally:
        git(moved, "tag", "-f", source.ref, tested)
    assert {name for name in origins if origins[name] == "git"} == set(SAME_IN_GIT) - {"rocminfo"}
    assert origins["rocminfo"] == "url" and f"{empty}, not the recipe's {source.tree}" in output
