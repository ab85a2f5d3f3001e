"""Random graphs and random runs of changes, with ccache on.

A model that shares no code with babs says what must compile and what it must give. At the end the SDK must equal that
of a clean build without ccache.
"""

import contextlib
import random
import re
import shutil
import subprocess
import sys
import tempfile

import pytest
from harness import BABS, ROOT, files_in, git, patch_of, write

BUILDS = 4
# Each project's library holds a text that sums up what it read of its dependencies.
GENERATE = """\
    sum=$({{ cat /dev/null {copied}; {listed} env | grep ^WITH_ | sort; }} | cksum)
    echo "#define TEXT \\"$sum $FLAVOUR\\"" >next.h
    cmp -s next.h text.h || mv next.h text.h
"""
CODE = """\
    #include "text.h"
    #include <config.ignored>
    #if __has_include("extra.ignored")
    #include "extra.ignored"
    #else
    #define EXTRA "none"
    #endif
    #if __has_include(<p0>)
    #define BELOW "p0"
    #else
    #define BELOW "none"
    #endif
    #ifndef COMPILER
    #define COMPILER "host"
    #endif
    const char *text0() { return TEXT " value 0 extra " EXTRA " config " CONFIG " below " BELOW " by " COMPILER "."; }
"""
# As with the real one, no argument names the targets.
HIPCC = """#!/bin/sh
exec /usr/bin/cc "-DCOMPILER=\\"hipcc {} $(xargs <"$ROCM_PATH/.info/gpu-targets")\\"" "$@"
"""
HOST_COMPILER = """#!/bin/sh
exec /usr/bin/cc '-DCOMPILER="{}"' "$@"
"""
MAKEFILE = b"""\
lib$(NAME).so: value.o
\t$(CC) -shared -s $< -o $@
value.o: $(SOURCE_DIR)/value.c text.h
\t$(CC) -c -fPIC -I. $(addprefix -I$(SOURCE_DIR)/,$(INCLUDES)) -I$(ROCM_PATH) $< -o $@
"""
MAKE = """\
sh "$SOURCE_DIR/generate"
make -f "$SOURCE_DIR/Makefile" NAME={name} CC="{compiler}"
install -D lib{name}.so "$INSTALL_DIR/lib/lib{name}.so"
"""
# The custom command reads value.c and does not say so.
CMAKE = """\
    cmake_minimum_required(VERSION 3.20)
    project({name} C)
    execute_process(COMMAND sh ${{CMAKE_SOURCE_DIR}}/generate)
    add_custom_command(OUTPUT again.c COMMAND sh ${{CMAKE_SOURCE_DIR}}/again)
    add_library({name} SHARED value.c again.c)
    separate_arguments(includes UNIX_COMMAND $ENV{{INCLUDES}})
    target_include_directories({name} PRIVATE ${{CMAKE_BINARY_DIR}} ${{includes}} $ENV{{ROCM_PATH}})
    install(TARGETS {name})
"""
AGAIN = """\
    value=$(grep -ho 'value [0-9]' "$SOURCE_DIR"/*.c)
    echo "__attribute__((used)) static char again[] = \\"again $value\\";" >again.c
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """\
    import zipfile

    def build_wheel(folder, config_settings=None, metadata_directory=None):
        files = {
            "module.py": open("patched").read(),
            "module-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: module\\nVersion: 1\\n",
            "module-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n",
            "module-1.dist-info/RECORD": "",
        }
        with zipfile.ZipFile(f"{folder}/module-1-py3-none-any.whl", "w") as wheel:
            for name, text in files.items():
                wheel.writestr(zipfile.ZipInfo(name), text)
        return "module-1-py3-none-any.whl"
"""


@contextlib.contextmanager
def forking_babs(package=None):
    """A command that is babs, or the copy of it in the folder `package`, less the time to import it."""
    script, env = ROOT / "tests/forking.py", {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    if package:
        env["PYTHONPATH"] = str(package)
    with tempfile.TemporaryDirectory() as folder:
        serve = [BABS[0], script, "serve", f"{folder}/socket"]
        with subprocess.Popen(serve, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdout.readline()
            yield [sys.executable, "-IS", script, "run", f"{folder}/socket"]


@pytest.fixture(scope="module")
def babs():
    with forking_babs() as command:
        yield command


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    """Shared between the histories, because pip takes longer than a build."""
    return tmp_path_factory.mktemp("wheels")


def share_wheels(workspace, wheels):
    workspace.cache.mkdir(parents=True)
    (workspace.cache / "wheels").symlink_to(wheels)


@contextlib.contextmanager
def clone_in(folder):
    """The workspace is babs's own checkout."""
    for part in ("src/rocmbuild", "recipes", "patches"):
        shutil.copytree(ROOT / part, folder / part)
    git(folder, "init")
    with forking_babs(folder / "src") as command:
        yield command


class Model:
    def __init__(self, workspace, chance):
        self.workspace, self.chance = workspace, chance
        self.names = [f"p{index}" for index in range(chance.randint(3, 4))]
        self.depends, self.optional, self.runs, self.gpu = {}, {}, {}, {}
        self.flavour, self.patch = (dict.fromkeys(self.names, 0) for _ in range(2))
        self.targets, self.excluded, self.stored, self.branches = {"gfx1100"}, set(), set(), {}
        self.includes = {name: ["first", "second", "third"] for name in self.names}
        self.host_compiler, self.hipcc = "host", 0
        self.write_hipcc()
        kinds = chance.sample(["cmake", "python", *["script"] * 4], len(self.names))
        self.kind = dict(zip(self.names, kinds, strict=True))
        for index, (name, kind) in enumerate(self.kind.items()):
            self.depends[name] = [other for other in self.names[:index] if chance.random() < 0.5]
            self.optional[name] = [
                o for o in self.names[:index] if o not in self.depends[name] and chance.random() < 0.5
            ]
            self.gpu[name] = chance.random() < 0.4
            self.add_project(name, kind)
        workspace.env |= workspace.serving_wheel("helper")
        workspace.settings(build=self.names, targets=sorted(self.targets))

    def write_hipcc(self):
        write(self.workspace.root / "driver/hipcc", HIPCC.format(self.hipcc))
        install = 'install -D "$SOURCE_DIR/hipcc" bin/hipcc'
        self.workspace.script("driver", install, files={".": str(self.workspace.root / "driver")})

    def variables(self, name):
        return {"FLAVOUR": str(self.flavour[name]), "INCLUDES": " ".join(self.includes[name])}

    def add_project(self, name, kind):
        copied = [other for other in self.depends[name] if self.chance.random() < 0.4]
        says_what_it_runs = self.chance.random() < 0.7
        self.runs[name] = copied, says_what_it_runs
        library = '"$ROCM_PATH/lib/lib{}.so"'.format
        listed = [f"nm -Dj --defined-only {library(other)};" for other in self.depends[name]]
        listed += [f"[ $WITH_{o.upper()} = OFF ] || nm -Dj --defined-only {library(o)};" for o in self.optional[name]]
        files = {
            "generate": GENERATE.format(copied=" ".join(map(library, copied)), listed=" ".join(listed)),
            "value.c": CODE,
            **{f"{folder}/config.ignored": f'#define CONFIG "{folder}"\n' for folder in ("second", "third")},
            "note": "0",
            "patched": "0\n",
            ".gitignore": "/extra.ignored\nfirst/*.ignored\n",
        }
        make = MAKE.format(name=name, compiler="$CMAKE_C_COMPILER_LAUNCHER hipcc" if self.gpu[name] else "$CC")
        options = {"CMAKE_C_COMPILER": "${ROCM_PATH}/bin/hipcc"} if self.gpu[name] else {}
        own_files, keys = {
            "script": ({"Makefile": MAKEFILE}, {"script": {"build": make}}),
            "cmake": ({"CMakeLists.txt": CMAKE.format(name=name), "again": AGAIN}, {"cmake": options}),
            "python": (
                {"Makefile": MAKEFILE, "pyproject.toml": PYPROJECT, "backend.py": BACKEND},
                {"python": {"build": make}, "build_requires": "helper==1"},
            ),
        }[kind]
        self.workspace.upstream(name, files | own_files)
        self.workspace.recipe(
            name,
            depends=self.depends[name] + (["driver"] if self.gpu[name] else []),
            optional=dict.fromkeys(self.optional[name], "less"),
            gpu=self.gpu[name],
            env=self.variables(name),
            finish=f'echo {name} >>"{self.workspace.build_log}"; cp "$SOURCE_DIR/patched" "$INSTALL_DIR/{name}"',
            **keys | ({"runs": copied} if says_what_it_runs else {}),
        )

    def read(self, name, path):
        file = self.workspace.source(name, path)
        if not self.workspace.source(name, "").exists():
            file = self.workspace.folder / "upstream" / name / path
        return file.read_text() if file.exists() else ""

    def used(self, name):
        return self.depends[name] + [other for other in self.optional[name] if other not in self.excluded]

    def below(self, name):
        return {each for other in self.used(name) for each in (other, *self.below(other))}

    def wanted(self):
        return sorted({each for name in set(self.names) - self.excluded for each in (name, *self.below(name))})

    def interface(self, name):
        return name, re.search(r"text\d", self.read(name, "value.c"))[0]

    def text(self, name):
        extra = re.search(r'"(.*)"', self.read(name, "extra.ignored") or '"none"')[1]
        config = next(folder for folder in self.includes[name] if self.read(name, f"{folder}/config.ignored"))
        below = "p0" if "p0" in self.below(name) else "none"
        compiler = f"hipcc {self.hipcc} {' '.join(sorted(self.targets))}" if self.gpu[name] else self.host_compiler
        return f"{self.value(name)} extra {extra} config {config} below {below} by {compiler}."

    def value(self, name):
        return re.search(r"value \d", self.read(name, "value.c"))[0]

    def library(self, name):
        inherited = *map(self.library, self.runs[name][0]), *map(self.interface, self.used(name))
        return self.interface(name), self.text(name), self.flavour[name], inherited

    def key(self, name):
        copied, says_what_it_runs = self.runs[name]
        in_full = {each for other in copied for each in (other, *self.below(other))}
        outputs = frozenset(
            (self.interface(o) if says_what_it_runs and o not in in_full else self.library(o), self.patch[o])
            for o in self.below(name)
        )
        hipcc = self.hipcc if any(self.gpu[each] for each in (name, *self.below(name))) else None
        source = self.read(name, "note"), self.read(name, "first/config.ignored"), self.patch[name]
        return self.library(name), source, tuple(self.includes[name]), self.host_compiler, hipcc, outputs

    def due(self):
        keys = {name: self.key(name) for name in self.wanted()}
        due = [name for name, key in keys.items() if key not in self.stored]
        self.stored.update(keys.values())
        return due

    def check_sdk(self):
        sdk = self.workspace.sdk
        assert sorted(path.name for path in sdk.glob("p?")) == self.wanted()
        for name in self.wanted():
            library = (sdk / f"lib/lib{name}.so").read_bytes()
            assert self.text(name) == re.search(rb"value \d extra [^.]*.", library)[0].decode()
            assert self.kind[name] != "cmake" or f"again {self.value(name)}".encode() in library
            assert (sdk / name).read_text() == f"{self.patch[name]}\n"

    def git(self, name, *arguments):
        return git(self.workspace.source(name, ""), *arguments)

    def users_branches(self):
        return {name: self.git(name, "for-each-ref", "refs/heads/mine-*") for name in self.branches}

    # The moves.

    def edit(self, name):
        code = re.sub(r"value \d", f"value {self.chance.randrange(3)}", self.read(name, "value.c"))
        write(self.workspace.source(name, "value.c"), code)

    def rename_symbol(self, name):
        code = re.sub(r"text\d", f"text{self.chance.randrange(2)}", self.read(name, "value.c"))
        write(self.workspace.source(name, "value.c"), code)

    def edit_what_is_not_compiled(self, name):
        write(self.workspace.source(name, "note"), str(self.chance.randrange(2)))

    def edit_ignored_file(self, name):
        file = write(self.workspace.source(name, "extra.ignored"), f'#define EXTRA "{self.chance.randrange(2)}"\n')
        if self.chance.random() < 0.3:
            file.unlink()

    def toggle_earlier_header(self, name):
        if (header := self.workspace.source(name, "first/config.ignored")).exists():
            header.unlink()
        else:
            write(header, '#define CONFIG "first"\n')

    def change_include_path(self, name):
        self.chance.shuffle(self.includes[name])
        self.workspace.change(name, env=self.variables(name))

    def change_host_compiler(self, _):
        self.host_compiler = self.chance.choice(["one", "two"])
        for name in ("my-gcc", "my-g++"):
            write(self.workspace.folder / name, HOST_COMPILER.format(self.host_compiler)).chmod(0o755)
        self.workspace.settings(host_compiler=str(self.workspace.folder / "my-gcc"))

    def change_hipcc(self, _):
        self.hipcc = 1 - self.hipcc
        self.write_hipcc()

    def commit(self, name):
        self.git(name, "commit", "-qam", "work", "--allow-empty")

    def switch_branch(self, name):
        self.commit(name)
        branches = self.branches.setdefault(name, [])
        if len(branches) > 1:
            self.git(name, "switch", self.chance.choice(branches))
        else:
            branches.append(f"mine-{len(branches)}")
            self.git(name, "switch", "-c", branches[-1])

    def change_option(self, name):
        self.flavour[name] = self.chance.randrange(2)
        self.workspace.change(name, env=self.variables(name))

    def change_patch(self, name):
        self.patch[name] = self.chance.randrange(3)
        text = patch_of("patched", 0, self.patch[name]) if self.patch[name] else ""
        write(self.workspace.root / f"patches/{name}/0000.patch", text)

    def change_targets(self, _):
        self.targets = set(self.chance.sample(["gfx1100", "gfx906"], self.chance.randint(1, 2)))
        self.workspace.settings(targets=sorted(self.targets))

    def toggle_exclusion(self, name):
        self.excluded ^= {name} - {self.names[-1]}
        self.workspace.settings(exclude=sorted(self.excluded))

    def delete(self, name):
        doomed = self.chance.choice([f"builddir/{name}", "sdk/lib", "sdk"])
        shutil.rmtree(self.workspace.root / doomed, ignore_errors=True)

    def save_and_delete_checkout(self, name):
        if name in self.branches:  # save-patches works on babs's own branch
            return
        self.workspace.run("save-patches", name)
        shutil.rmtree(self.workspace.source(name, ""))
        self.workspace.run("apply-patches", name)

    def command(self, _):
        self.workspace.run(self.chance.choice(["clean", "rollback", "fetch", "apply-patches", "status"]), status=None)


def clean_build(workspace, babs, wheels):
    fresh = workspace.second_workspace()
    fresh.command = babs
    assert fresh.env["CCACHE_DISABLE"]
    shutil.copytree(workspace.root / "src_projects", fresh.root / "src_projects", symlinks=True)
    share_wheels(fresh, wheels)
    fresh.run("build")
    return files_in(fresh.sdk)


def play(model, chance):
    moves = [model.edit] * 3 + [model.change_patch, model.switch_branch, model.change_targets] * 2
    moves += [model.rename_symbol, model.edit_what_is_not_compiled, model.edit_ignored_file, model.commit]
    moves += [model.change_option, model.toggle_exclusion, model.toggle_earlier_header, model.change_include_path]
    moves += [model.change_host_compiler, model.change_hipcc]
    moves += [model.delete, model.save_and_delete_checkout, model.command]
    for build in range(BUILDS):
        for move in chance.choices(moves, k=chance.randint(2, 6) if build else 0):
            print(move.__name__, name := chance.choice(model.names))  # pytest shows the history of a failure
            move(name)
        print("build")
        branches = model.users_branches()
        assert model.workspace.build() == model.due()
        assert model.users_branches() == branches
        model.check_sdk()


def test_the_sdk_equals_a_clean_build_and_only_what_is_due_compiles(workspace, babs, wheels, seed):
    chance = random.Random(seed)
    del workspace.env["CCACHE_DISABLE"]
    share_wheels(workspace, wheels)
    with clone_in(workspace.root) if chance.random() < 0.3 else contextlib.nullcontext(babs) as workspace.command:
        play(Model(workspace, chance), chance)
    assert any(workspace.folder.glob("cache/ccache/?/?/*")), "ccache stored nothing"
    assert files_in(workspace.sdk) == clean_build(workspace, babs, wheels)
