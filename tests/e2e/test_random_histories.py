"""Random graphs and random runs of changes. A model that shares no code with babs says what must compile."""

import random
import shutil

from harness import files_in, git, patch_of, write

STEPS = 8
MAKEFILE = """\
lib$(NAME).so: $(SOURCE_DIR)/value.c value.h
\t$(CC) -shared -fPIC -s -I. $< -o $@
"""
BUILD = """
echo {name} >>"{tally}"
sum=$({{ cat /dev/null {copied}; for library in {linked}; do nm -Dj --defined-only "$library"; done; }} | cksum)
echo "#define TEXT \\"$sum $FLAVOUR $GPU_TARGETS\\"" >next.h
cmp -s next.h value.h || mv next.h value.h
make -f "$SOURCE_DIR/Makefile" NAME={name}
"""
INSTALL = 'install -D lib{name}.so "$INSTALL_DIR/lib/lib{name}.so"; cp "$SOURCE_DIR/patched" "$INSTALL_DIR/{name}"'


class Model:
    def __init__(self, workspace, chance):
        self.workspace, self.chance = workspace, chance
        self.names = [f"p{index}" for index in range(chance.randint(3, 5))]
        self.depends = {
            name: [other for other in self.names[:index] if chance.random() < 0.5]
            for index, name in enumerate(self.names)
        }
        self.gpu = {name: chance.random() < 0.4 for name in self.names}
        self.runs = {name: [other for other in self.depends[name] if chance.random() < 0.4] for name in self.names}
        self.value, self.symbol, self.note, self.flavour, self.patch = (dict.fromkeys(self.names, 0) for _ in range(5))
        self.targets = {"gfx1100"}
        self.stored = set()
        for name in self.names:
            workspace.upstream(
                name, {"Makefile": MAKEFILE.encode(), "value.c": self.code(name), "note": "0", "patched": "0\n"}
            )
            copied, linked = (
                " ".join(f'"$ROCM_PATH/lib/lib{other}.so"' for other in others[name])
                for others in (self.runs, self.depends)
            )
            build = BUILD.format(name=name, build_log=workspace.build_log, copied=copied, linked=linked)
            install = INSTALL.format(name=name)
            workspace.recipe(
                name,
                depends=self.depends[name],
                runs=self.runs[name],
                gpu=self.gpu[name],
                env={"FLAVOUR": "0"},
                script={"build": build, "install": install},
            )
        workspace.settings(build=self.names, targets=sorted(self.targets))

    def code(self, name):
        return f'#include "value.h"\nconst char *text{self.symbol[name]}() {{ return TEXT " {self.value[name]}"; }}\n'

    def library(self, name):
        targets = frozenset(self.targets if self.gpu[name] else ())
        inherited = *map(self.library, self.runs[name]), *map(self.interface, self.depends[name])
        return self.interface(name), self.value[name], self.flavour[name], targets, inherited

    def interface(self, name):
        return name, self.symbol[name]

    def below(self, name):
        return {each for other in self.depends[name] for each in (other, *self.below(other))}

    def key(self, name):
        in_full = {each for other in self.runs[name] for each in (other, *self.below(other))}
        outputs = frozenset(
            ((self.library if other in in_full else self.interface)(other), self.patch[other])
            for other in self.below(name)
        )
        return self.library(name), self.note[name], self.patch[name], outputs

    def due(self):
        due = [name for name in self.names if self.key(name) not in self.stored]
        self.stored.update(map(self.key, self.names))
        return due

    def edit(self, name):
        self.value[name] = self.chance.randrange(3)
        write(self.workspace.source(name, "value.c"), self.code(name))

    def rename_symbol(self, name):
        self.symbol[name] = self.chance.randrange(2)
        write(self.workspace.source(name, "value.c"), self.code(name))

    def edit_what_is_not_compiled(self, name):
        self.note[name] = self.chance.randrange(2)
        write(self.workspace.source(name, "note"), str(self.note[name]))

    def commit(self, name):
        git(self.workspace.source(name, ""), "commit", "-qam", "work", "--allow-empty")

    def change_option(self, name):
        self.flavour[name] = self.chance.randrange(2)
        self.workspace.change(name, env={"FLAVOUR": str(self.flavour[name])})

    def change_patch(self, name):
        self.patch[name] = self.chance.randrange(3)
        write(
            self.workspace.root / f"patches/{name}/0000.patch",
            patch_of("patched", 0, self.patch[name]) if self.patch[name] else "",
        )

    def change_targets(self, _):
        targets = self.chance.sample(["gfx1100", "gfx906"], self.chance.randint(1, 2))
        self.targets = set(targets)
        self.workspace.settings(targets=targets)

    def delete(self, name):
        doomed = self.chance.choice(
            [self.workspace.root / "builddir" / name, self.workspace.sdk / "lib", self.workspace.sdk]
        )
        shutil.rmtree(doomed, ignore_errors=True)

    def save_and_delete_checkout(self, name):
        self.workspace.run("save-patches", name)
        shutil.rmtree(self.workspace.source(name, ""))
        self.workspace.run("apply-patches", name)

    def command(self, name):
        words = self.chance.choice([["clean"], ["rollback"], ["fetch"], ["apply-patches"], ["status"]])
        self.workspace.run(*words, status=None)


def clean_build(workspace):
    fresh = workspace.second_workspace()
    shutil.copytree(workspace.root / "src_projects", fresh.root / "src_projects")
    fresh.run("build")
    return files_in(fresh.sdk)


def test_the_sdk_equals_a_clean_build_and_only_what_is_due_compiles(workspace, seed):
    chance = random.Random(seed)
    model = Model(workspace, chance)
    moves = [
        model.edit,
        model.edit,
        model.rename_symbol,
        model.edit_what_is_not_compiled,
        model.commit,
        model.change_option,
        model.change_patch,
    ]
    moves += [model.change_targets, model.delete, model.save_and_delete_checkout, model.command]
    history = []
    for step in range(STEPS):
        for move in chance.choices(moves, k=chance.randint(1, 3) if step else 0):
            history.append((move.__name__, name := chance.choice(model.names)))
            move(name)
        assert workspace.build() == model.due(), history
        assert files_in(workspace.sdk) == clean_build(workspace), history
