"""Random graphs and random runs of changes. A model that shares no code with babs says what must compile."""

import random
import re
import shutil
import sys

from harness import ROOT, files_in, git, patch_of, write

BUILDS = 4
# Each project's library holds a text that sums up what it read of its dependencies.
GENERATE = """\
    sum=$({{ cat /dev/null {copied}; {listed} env | grep ^WITH_ | sort; }} | cksum)
    echo "#define TEXT \\"$sum $FLAVOUR $GPU_TARGETS\\"" >next.h
    cmp -s next.h text.h || mv next.h text.h
"""
CODE = """\
    #include "text.h"
    #if __has_include("extra.ignored")
    #include "extra.ignored"
    #else
    #define EXTRA "none"
    #endif
    const char *text{symbol}() {{ return TEXT " value {value} extra " EXTRA; }}
"""
MAKEFILE = b"lib$(NAME).so: $(SOURCE_DIR)/value.c text.h\n\t$(CC) -shared -fPIC -s -I. $< -o $@\n"
MAKE = """\
sh "$SOURCE_DIR/generate"
make -f "$SOURCE_DIR/Makefile" NAME={name}
install -D lib{name}.so "$INSTALL_DIR/lib/lib{name}.so"
"""
CMAKE = """\
    cmake_minimum_required(VERSION 3.20)
    project({name} C)
    execute_process(COMMAND sh ${{CMAKE_SOURCE_DIR}}/generate)
    add_library({name} SHARED value.c)
    target_include_directories({name} PRIVATE ${{CMAKE_BINARY_DIR}})
    install(TARGETS {name})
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


class Model:
    def __init__(self, workspace, chance):
        self.workspace, self.chance = workspace, chance
        self.names = [f"p{index}" for index in range(chance.randint(3, 4))]
        self.depends, self.optional, self.runs, self.gpu = {}, {}, {}, {}
        self.flavour, self.patch = (dict.fromkeys(self.names, 0) for _ in range(2))
        self.targets, self.excluded, self.stored, self.branches = {"gfx1100"}, set(), set(), {}
        if chance.random() < 0.3:
            self.make_it_a_clone()
        kinds = chance.sample(["cmake", "python", *["script"] * 4], len(self.names))
        for index, (name, kind) in enumerate(zip(self.names, kinds, strict=True)):
            self.depends[name] = [other for other in self.names[:index] if chance.random() < 0.5]
            self.optional[name] = [
                o for o in self.names[:index] if o not in self.depends[name] and chance.random() < 0.5
            ]
            self.gpu[name] = chance.random() < 0.4
            self.add_project(name, kind)
        workspace.env |= workspace.serving_wheel("helper")
        workspace.settings(build=self.names, targets=sorted(self.targets))

    def make_it_a_clone(self):
        for part in ("src", "recipes", "patches"):
            shutil.copytree(ROOT / part, self.workspace.root / part)
        git(self.workspace.root, "init")
        self.workspace.command = [sys.executable, "-m", "rocmbuild"]
        self.workspace.env["PYTHONPATH"] = str(self.workspace.root / "src")

    def add_project(self, name, kind):
        copied = [other for other in self.depends[name] if self.chance.random() < 0.4]
        says_what_it_runs = self.chance.random() < 0.7
        self.runs[name] = copied, says_what_it_runs
        library = '"$ROCM_PATH/lib/lib{}.so"'.format
        listed = [f"nm -Dj --defined-only {library(other)};" for other in self.depends[name]]
        listed += [f"[ $WITH_{o.upper()} = OFF ] || nm -Dj --defined-only {library(o)};" for o in self.optional[name]]
        files = {
            "generate": GENERATE.format(copied=" ".join(map(library, copied)), listed=" ".join(listed)),
            "value.c": CODE.format(symbol=0, value=0),
            "note": "0",
            "patched": "0\n",
            ".gitignore": "*.ignored\n",
        }
        make = MAKE.format(name=name)
        own_files, keys = {
            "script": ({"Makefile": MAKEFILE}, {"script": {"build": make}}),
            "cmake": ({"CMakeLists.txt": CMAKE.format(name=name)}, {"cmake": {}}),
            "python": (
                {"Makefile": MAKEFILE, "pyproject.toml": PYPROJECT, "backend.py": BACKEND},
                {"python": {"build": make}, "build_requires": "helper==1"},
            ),
        }[kind]
        self.workspace.upstream(name, files | own_files)
        self.workspace.recipe(
            name,
            depends=self.depends[name],
            optional=dict.fromkeys(self.optional[name], "less"),
            gpu=self.gpu[name],
            env={"FLAVOUR": "0"},
            finish=f'echo {name} >>"{self.workspace.build_log}"; cp "$SOURCE_DIR/patched" "$INSTALL_DIR/{name}"',
            **keys | ({"runs": copied} if says_what_it_runs else {}),
        )

    def read(self, name, path):
        file = self.workspace.source(name, path)
        if not file.parent.exists():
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
        return re.search(r"value \d extra ", self.read(name, "value.c"))[0] + extra

    def library(self, name):
        targets = frozenset(self.targets if self.gpu[name] else ())
        inherited = *map(self.library, self.runs[name][0]), *map(self.interface, self.used(name))
        return self.interface(name), self.text(name), self.flavour[name], targets, inherited

    def key(self, name):
        copied, says_what_it_runs = self.runs[name]
        in_full = {each for other in copied for each in (other, *self.below(other))}
        outputs = frozenset(
            (self.interface(o) if says_what_it_runs and o not in in_full else self.library(o), self.patch[o])
            for o in self.below(name)
        )
        return self.library(name), self.read(name, "note"), self.patch[name], outputs

    def due(self):
        keys = {name: self.key(name) for name in self.wanted()}
        due = [name for name, key in keys.items() if key not in self.stored]
        self.stored.update(keys.values())
        return due

    def check_sdk(self):
        sdk = self.workspace.sdk
        assert sorted(path.name for path in sdk.glob("p?")) == self.wanted()
        for name in self.wanted():
            assert self.text(name).encode() in (sdk / f"lib/lib{name}.so").read_bytes()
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
        self.workspace.change(name, env={"FLAVOUR": str(self.flavour[name])})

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


def clean_build(workspace):
    fresh = workspace.second_workspace()
    shutil.copytree(workspace.root / "src_projects", fresh.root / "src_projects", symlinks=True)
    if (wheels := workspace.cache / "wheels").exists():
        shutil.copytree(wheels, fresh.cache / "wheels")
    fresh.run("build")
    return files_in(fresh.sdk)


def test_the_sdk_equals_a_clean_build_and_only_what_is_due_compiles(workspace, seed):
    chance = random.Random(seed)
    model = Model(workspace, chance)
    moves = [model.edit] * 3 + [model.change_patch, model.switch_branch] * 2
    moves += [model.rename_symbol, model.edit_what_is_not_compiled, model.edit_ignored_file, model.commit]
    moves += [model.change_option, model.change_targets, model.toggle_exclusion]
    moves += [model.delete, model.save_and_delete_checkout, model.command]
    history = []
    for build in range(BUILDS):
        for move in chance.choices(moves, k=chance.randint(2, 5) if build else 0):
            history.append((move.__name__, name := chance.choice(model.names)))
            move(name)
        history.append("build")
        branches = model.users_branches()
        assert workspace.build() == model.due(), history
        assert model.users_branches() == branches, history
        model.check_sdk()
    assert files_in(workspace.sdk) == clean_build(workspace), history
