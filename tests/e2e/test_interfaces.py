"""A change inside a shared library stops there."""

import pytest
from harness import write

SOURCE = "int table[2];\nint answer(void) { return 1; }\n"
INSTALL = """
mkdir "$INSTALL_DIR"/{lib,include} && cd "$SOURCE_DIR"
cc -shared -fPIC lib.c -Wl,-soname,"$(cat soname)" -o "$INSTALL_DIR/lib/libbase.so"
cp base.h "$INSTALL_DIR/include"
"""


@pytest.fixture
def chain(workspace):
    """`user` links base. `runner` runs `tool`, which links base."""
    workspace.upstream("base", {"lib.c": SOURCE, "base.h": "", "soname": "libbase.so"})
    workspace.recipe("base", script={"install": INSTALL})
    counted = {name: f"echo {name} >>{workspace.build_log}" for name in ("user", "tool", "runner", "check")}
    workspace.script("user", counted["user"], depends="base", runs=[], checks=[counted["check"]])
    workspace.script("tool", counted["tool"], depends="base", runs=[])
    workspace.script("runner", counted["runner"], depends="tool", runs="tool")
    workspace.build("user", "runner")
    return workspace


def test_only_checks_and_recipes_that_run_it_follow_a_change_inside(chain):
    write(chain.source("base", "lib.c"), SOURCE.replace("return 1", "return table[0] * 77"))
    assert chain.build() == ["check", "runner"]


def test_a_recipe_that_does_not_say_what_it_runs_follows_every_change(workspace):
    workspace.upstream("base", {"lib.c": SOURCE, "base.h": "", "soname": "libbase.so"})
    workspace.recipe("base", script={"install": INSTALL})
    main = "int answer(); int main() { return answer(); }"
    tool = f"mkdir bin; echo '{main}' | cc -xc - -o bin/tool -L$ROCM_PATH/lib -lbase"
    workspace.script("tool", tool, depends="base", runs=[])
    workspace.script("generated", "tool || echo $? >answer", depends="tool")
    workspace.build("generated")
    write(workspace.source("base", "lib.c"), SOURCE.replace("return 1", "return 2"))
    workspace.build()
    assert (workspace.sdk / "answer").read_text() == "2\n"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("lib.c", SOURCE.replace("answer", "question")),
        ("lib.c", SOURCE.replace("[2]", "[3]")),
        ("base.h", "int answer(void);"),
        ("soname", "libbase.so.2"),
    ],
    ids=["a symbol", "a variable's size", "a header", "the soname"],
)
def test_a_changed_interface_reaches_every_dependent(chain, path, text):
    write(chain.source("base", path), text)
    assert chain.build() == ["check", "runner", "tool", "user"]


def test_a_static_library_counts_in_full(chain):
    chain.change("base", finish='cc -c "$SOURCE_DIR/lib.c" && ar rcD "$INSTALL_DIR/lib/libbase.a" lib.o')
    chain.build()
    write(chain.source("base", "lib.c"), SOURCE.replace("return 1", "return 2"))
    assert "user" in chain.build()


def test_a_setting_turns_it_off(chain):
    chain.settings(stop_at_interface=False)
    chain.build()
    write(chain.source("base", "lib.c"), SOURCE.replace("return 1", "return 2"))
    assert chain.build() == ["check", "runner", "tool", "user"]
