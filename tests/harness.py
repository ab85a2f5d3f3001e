"""A workspace with its own cache, home and upstream repositories, driven through the real command."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
import zipfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parent.parent
BABS = [sys.executable, "-Im", "rocmbuild"]
RELEASES = ["602c455", "411c55f"]
AS_SOMEONE = ["-c", "user.name=tester", "-c", "user.email=tester@localhost"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
    return path


def git(folder, *arguments):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", folder, *AS_SOMEONE, "-c", "protocol.file.allow=always", *arguments]
    return subprocess.run(command, env=env, check=True, capture_output=True, text=True, timeout=60).stdout.strip()


def python_in(clone, code):
    """The command that runs `code` with the package of another copy of babs."""
    return [sys.executable, "-Ic", f"import sys; sys.path.insert(0, '{clone}/src'); {code}"]


def files_in(folder):
    """Each file's bytes and whether it is a program, or a link's target. An SDK's note of its workspace is left out."""
    return {
        str(path.relative_to(folder)): path.readlink()
        if path.is_symlink()
        else (path.read_bytes(), os.access(path, os.X_OK))
        for path in folder.rglob("*")
        if (path.is_symlink() or path.is_file()) and not path.match(".babs/owner.json")
    }


def patch_of(path, old, new):
    return f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def wait_for(condition, seconds=60, pause=0.02):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)


class Workspace:
    time_limit = 180  # seconds, for each command

    def __init__(self, folder, workspace="workspace"):
        self.folder = folder
        self.root = folder / workspace
        self.root.mkdir(parents=True)
        self.command = BABS
        self.sdk = self.root / "sdk"
        self.cache = folder / "cache/babs"
        self.build_log = folder / "tally"
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(folder / "home"),
            "LANG": "C.UTF-8",
            "XDG_CACHE_HOME": str(folder / "cache"),
            "BABS_ORIGINS": "debian,pypi,stand-in",
            "CCACHE_DISABLE": "1",
            "GIT_CONFIG_NOSYSTEM": "1",
        }

    def second_workspace(self):
        """Someone with the same recipes, patches and settings, and an empty store."""
        other = Workspace(Path(tempfile.mkdtemp(dir=self.folder)))
        other.build_log = self.build_log
        (other.folder / "upstream").symlink_to(self.folder / "upstream")
        for part in ("recipes", "patches"):
            if (self.root / part).exists():
                shutil.copytree(self.root / part, other.root / part)
        shutil.copy(self.root / "babs.yaml", other.root)
        return other

    def as_clone(self):
        """Makes the workspace a clone of babs, whose own copy of the command then runs."""
        for part in ("src", "recipes", "patches", "tools"):
            shutil.copytree(ROOT / part, self.root / part, dirs_exist_ok=True)
        self.command = python_in(self.root, "import rocmbuild.__main__")

    def publish(self):
        """Makes the clone's recipes count as babs's own, as a maintainer does."""
        tool = f"import runpy; runpy.run_path('{self.root}/tools/checksums.py', run_name='__main__')"
        subprocess.run(python_in(self.root, tool), check=True, timeout=60)

    def serving_wheel(self, name, code=""):
        """The environment in which pip finds version 1 of this module, and nothing else."""
        (folder := self.folder / "wheels").mkdir(exist_ok=True)
        with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{name}.py", code)
            wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
            wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            wheel.writestr(f"{name}-1.dist-info/RECORD", "")
        return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder), "PIP_CONFIG_FILE": "/dev/null"}

    def run(self, *arguments, status=0, env=None, stdin=b"", under=()):
        """Returns what babs printed; standard output alone is in `self.stdout`."""
        command = [*under, *self.command, *map(str, arguments)]
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            timeout=self.time_limit,
        )
        self.stdout = done.stdout.decode(errors="replace")
        output = self.stdout + done.stderr.decode(errors="replace")
        assert status in (None, done.returncode), output
        assert "Traceback" not in done.stderr.decode(errors="replace") and "unexpectedly" not in output, output
        return output

    def json(self, *arguments, **options):
        self.run(*arguments, "--json", **options)
        return json.loads(self.stdout)

    def start(self, *arguments):
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(
            [*BABS, *arguments], cwd=self.root, env=self.env, text=True, start_new_session=True, **output
        )

    def compiled_by(self, *arguments, **options):
        """The recipes whose build step really ran, by their own count."""
        self.build_log.write_text("")
        self.output = self.run(*arguments, **options)
        return sorted(self.build_log.read_text().split())

    def build(self, *arguments, **options):
        return self.compiled_by("build", *arguments, **options)

    def upstream(self, name, files, tag="v1"):
        repository = self.folder / "upstream" / name
        for path, text in files.items():
            write(repository / path, text)
        repository.mkdir(parents=True, exist_ok=True)
        git(repository, "init", "-q", "-b", "main")
        git(repository, "add", "-A")
        git(repository, "commit", "-q", "--allow-empty", "-m", tag)
        git(repository, "tag", tag)
        return repository

    def recipe(self, name, **keys):
        keys = {"source": {"git": f"../upstream/{name}", "ref": "v1"}, **keys}
        return write(self.root / f"recipes/{name}.yaml", yaml.safe_dump(keys))

    def change(self, name, **keys):
        self.recipe(name, **yaml.safe_load((self.root / f"recipes/{name}.yaml").read_text()) | keys)

    def settings(self, **keys):
        path = self.root / "babs.yaml"
        write(path, yaml.safe_dump((yaml.safe_load(path.read_text()) if path.exists() else {}) | keys))

    def project(self, name, depends=(), then="", **keys):
        """Installs share/NAME: its value.txt, its FLAVOUR and targets, and what its dependencies installed."""
        self.upstream(name, {"value.txt": f"{name} 1\n", "notes.txt": "notes\n"})
        inherited = "".join(f' "$ROCM_PATH/share/{other}"' for other in depends)
        build = f'echo {name} >>"{self.build_log}"\n{then}\n'
        build += f'{{ cat "$SOURCE_DIR/value.txt"; printf %s "$FLAVOUR$GPU_TARGETS"; cat /dev/null{inherited}; }} >out'
        install = f'install -D -m 644 out "$INSTALL_DIR/share/{name}"'
        self.recipe(name, depends=list(depends), script={"build": build, "install": install}, **keys)

    def script(self, name, install, **keys):
        self.recipe(name, source="none", script={"install": f'cd "$INSTALL_DIR"\n{install}'}, **keys)

    def diamond(self):
        self.project("base")
        self.project("left", ["base"], gpu=True)
        self.project("right", ["base"])
        self.project("app", ["left", "right"])
        self.settings(build=["app"], targets=["gfx1100"])

    def source(self, name, path="value.txt"):
        return self.root / "src_projects" / name / path

    def installed(self, name):
        return (self.sdk / "share" / name).read_text()
