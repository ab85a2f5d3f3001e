"""The three kinds of recipe, and what an artifact must satisfy."""

import json
import struct
import subprocess

import pytest
from harness import write

LIBRARY = """\
    cmake_minimum_required(VERSION 3.20)
    project(answer C)
    add_library(answer SHARED answer.c)
    target_compile_definitions(answer PRIVATE "WORDS=\\"${WORDS}\\"")
    install(TARGETS answer EXPORT answer)
    install(EXPORT answer FILE answer-config.cmake DESTINATION lib/cmake/answer)
    file(WRITE ${CMAKE_BINARY_DIR}/answer.pc "prefix=${CMAKE_INSTALL_PREFIX}\\n")
    install(FILES ${CMAKE_BINARY_DIR}/answer.pc DESTINATION lib/pkgconfig)
"""
PROGRAM = """\
    cmake_minimum_required(VERSION 3.20)
    project(ask C)
    find_package(answer REQUIRED)
    add_executable(ask ask.c)
    target_link_libraries(ask answer)
    install(TARGETS ask)
    install(TARGETS ask DESTINATION libexec/ask)
"""
BACKEND = """\
    import zipfile

    def build_wheel(folder, config_settings=None, metadata_directory=None):
        info = "greet-1.dist-info"
        with zipfile.ZipFile(f"{folder}/greet-1-py3-none-any.whl", "w") as wheel:
            wheel.writestr("greet.py", "import helper\\ndef main(): print(helper.WORD)")
            wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\\nName: greet\\nVersion: 1\\n")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
            wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\\ngreet = greet:main\\n")
            wheel.writestr(f"{info}/RECORD", "")
        return "greet-1-py3-none-any.whl"
"""


def test_cmake_projects_find_each_other_and_start_from_a_moved_sdk_with_no_environment(workspace):
    workspace.upstream("answer", {"sub/CMakeLists.txt": LIBRARY, "sub/answer.c": "const char *answer = WORDS;\n"})
    workspace.upstream(
        "ask",
        {
            "CMakeLists.txt": PROGRAM,
            "ask.c": "#include <stdio.h>\nextern char *answer;\nint main() { puts(answer); }\n",
        },
    )
    write(
        workspace.root / "recipes/answer.yaml",
        "source: {git: ../upstream/answer, subdir: sub}\ncmake:\n  WORDS: ON 6.10 0123 ${ROCM_VERSION}\n",
    )
    write(workspace.root / "recipes/ask.yaml", "source: {git: ../upstream/ask}\ndepends: answer\ncmake:\nchecks: ask\n")
    workspace.build("ask")
    moved = workspace.sdk.rename(workspace.folder / "moved")
    workspace.run("clean")
    for program in ("bin/ask", "libexec/ask/ask"):
        assert subprocess.check_output(moved / program, env={}, text=True) == "ON 6.10 0123 6.4.3\n"
    assert (moved / "lib/pkgconfig/answer.pc").read_text() == "prefix=${pcfiledir}/../..\n"


def test_a_wheel_and_its_requirements_work_from_a_moved_sdk(workspace):
    project = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    workspace.upstream("greet", {"pyproject.toml": project, "backend.py": BACKEND})
    wheel = {"requires": "helper==1", "build": 'touch "$INSTALL_DIR/built-first"'}
    workspace.recipe("greet", python=wheel, build_requires="helper==1", checks=["greet"])
    workspace.build("greet", env=workspace.serving_wheel("helper", "WORD = 'hello'"))
    moved = workspace.sdk.rename(workspace.folder / "moved sdk")
    assert subprocess.check_output(moved / "bin/greet", env={}, text=True) == "hello\n"
    assert (moved / "share/wheels/greet-1-py3-none-any.whl").exists() and (moved / "built-first").exists()


def test_a_wheel_stands_in_with_the_recipes_requirements(workspace):
    stand_in = {"wheels": "greet==1", "install": 'cp "$INSTALL_DIR"/lib/*/site-packages/greet.py "$INSTALL_DIR"'}
    recipe = {"source": {"git": "https://git.invalid/greet"}, "python": {"requires": "helper==1"}, "stand_in": stand_in}
    write(workspace.root / "recipes/greet.yaml", json.dumps(recipe | {"build_requires": "helper==1"}))
    workspace.serving_wheel("helper", "WORD = 'hello'")
    workspace.env |= workspace.serving_wheel("greet", "import helper; print(helper.WORD)")
    assert "not built from source: greet" in workspace.run("build", "greet", "--yes")
    assert subprocess.check_output([workspace.sdk / "bin/python3", "-m", "greet"], env={}, text=True) == "hello\n"
    assert (workspace.sdk / "greet.py").exists()
    assert "--from-source" in workspace.run("build", "greet", "--from-source", status=1)


def test_a_stand_in_has_pins_and_limits_of_its_own(workspace):
    stand_in = {"wheels": ["greet==1", "helper==1"], "unsupported": {"gfx11*": "the wheel is older"}}
    recipe = {"source": {"git": "https://git.invalid/greet"}, "python": {"requires": "Helper==2"}, "gpu": True}
    recipe |= {"build_requires": "helper==1", "stand_in": stand_in}
    write(workspace.root / "recipes/greet.yaml", json.dumps(recipe))
    workspace.serving_wheel("helper")
    workspace.env |= workspace.serving_wheel("greet")
    assert "the wheel is older" in workspace.run("build", "greet", "--gfx", "gfx1100", "--yes", status=1)
    workspace.project("app", optional={"greet": "it is silent"})
    assert "it is silent" in workspace.run("build", "app", "--gfx", "gfx1100", "--yes")
    workspace.run("build", "greet", "--gfx", "gfx1030", "--yes")
    workspace.change("greet", stand_in=stand_in | {"python_versions": "<3"})
    assert "<3" in workspace.run("build", "greet", "--yes", status=1)


def test_a_build_may_make_its_wheel_itself(workspace):
    workspace.env |= workspace.serving_wheel("greet", "print('hello')")
    python = {"build": f"mkdir 'my wheels'; cp {workspace.folder}/wheels/g* 'my wheels'", "wheel_folder": "my wheels"}
    workspace.serving_wheel("tool")
    recipe = {"source": "none", "build_requires": ["tool==1", "greet==1"], "python": python}
    write(workspace.root / "recipes/greet.yaml", json.dumps(recipe))
    assert workspace.run("build", "greet").count("greet: fetch\n") == 1  # for both wheels
    assert subprocess.check_output([workspace.sdk / "bin/python3", "-m", "greet"], env={}, text=True) == "hello\n"


@pytest.mark.parametrize(
    ("install", "complaint"),
    [
        ('echo "int x;" | cc -xc -shared - -o x.so -Wl,-rpath,"$ROCM_PATH/lib"', "the run path of x.so"),
        ('echo "int x;" | cc -xc -shared - -o x.so -Wl,-z,execstack', "x.so asks for an executable stack"),
        ('ln -s "$BUILD_DIR" x', "the link of x"),
        ('echo "#!$ROCM_PATH/bin/python" >x', "the #! line of x"),
        ('echo "set(X $SOURCE_DIR)" >x.cmake', "the text of x.cmake"),
        ('echo "Cflags: -I$BUILD_DIR/include" >x.pc', "the text of x.pc"),
        ("touch ../x", "/x was installed outside the SDK"),
    ],
)
def test_what_would_not_survive_a_move_is_refused(workspace, install, complaint):
    workspace.script("base", install)
    assert complaint in workspace.run("build", "base", status=1)


def bundle(*targets):
    names = [f"hipv4-amdgcn-amd-amdhsa--{target}".encode() for target in targets]
    return (
        b"__CLANG_OFFLOAD_BUNDLE__"
        + struct.pack("<Q", len(names))
        + b"".join(struct.pack("<3Q", 0, 0, len(name)) + name for name in names)
    )


def with_gpu_code(workspace, *targets):
    """A real library whose GPU code is only a bundle's table of contents."""
    code = f'__attribute__((section(".hip_fatbin"))) const char code[] = {{{",".join(map(str, bundle(*targets)))}}};'
    workspace.script(
        "lib", f"mkdir lib; echo '{code}' | cc -xc -shared - -o lib/libx.so", gpu=True, kernels="l*/libx.so"
    )


def test_a_library_must_hold_every_target(workspace):
    with_gpu_code(workspace, "gfx1100", "gfx10-3-generic")
    assert "holds no GPU code for gfx906" in workspace.run("build", "lib", "--gfx", "gfx1100,gfx906", status=1)
    workspace.run("build", "--gfx", "gfx1100,gfx1035")
    (row,) = workspace.json("kernels", "--gfx", "gfx1031", "--gfx", "gfx1101", status=1)["libraries"]
    assert row == {"path": "lib/libx.so", "targets": ["gfx10-3-generic", "gfx1100"], "missing": ["gfx1101"]}
    assert "`babs build --add-gfx gfx1101`" in workspace.run("kernels", "--gfx", "gfx1101", status=1)
    assert "MISSING" not in workspace.run("kernels", "--gfx", "gfx1031")
    workspace.run("configure", "--add-gfx", "gfx906")  # as an interrupted build leaves it
    assert "MISSING" in workspace.run("kernels", status=1)
    (workspace.root / "sdk.deb").write_text("!<arch>\n")
    assert "unpack it" in workspace.run("kernels", "sdk.deb", status=2)


def test_a_failed_check_fails_again_without_compiling(workspace):
    workspace.project("base", checks=['test -e "$ROCM_PATH/share/base"', "test 1 = 2"])
    assert workspace.build("base", status=1) == ["base"]
    assert workspace.build(status=1) == []
    assert "this check failed: test 1 = 2" in workspace.output
    assert not workspace.sdk.exists()


def test_an_unsupported_target_is_left_out_or_refused_at_the_start(workspace):
    workspace.project("base")
    workspace.project("lib", ["base"], gpu=True, unsupported={"gfx10*": "it needs matrix cores"})
    assert workspace.build("lib", "--gfx", "gfx1035", status=1) == []
    for output in (workspace.output, workspace.run("build", "--dry-run", status=1)):
        assert "lib cannot serve gfx1035: it needs matrix cores" in output
    assert "lib cannot be built for gfx1035" in workspace.run("status")
    workspace.build("--gfx", "gfx1035", "--gfx", "gfx1100")
    assert workspace.installed("lib") == "lib 1\ngfx1100base 1\n"
    assert "lib is built without gfx1035" in workspace.run("status")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"cost": {"disk_mb": 10**10}}, "MB are free"),
        ({"cost": {"memory_mb": 10**9}}, "MB of memory"),
        ({"host_packages": ["no-such-package-anywhere"]}, "--install-deps"),
    ],
)
def test_what_is_bound_to_fail_stops_before_anything_compiles(workspace, keys, complaint):
    workspace.project("base")
    workspace.project("app", ["base"], **keys)
    assert workspace.build("app", status=1) == []
    assert complaint in workspace.output


def test_ccache_is_used_when_the_host_has_it(workspace):
    log = workspace.folder / "launched"
    answers = "disable) echo false;; cache_dir|max_size) echo 1;;"
    ccache = f'#!/bin/sh\ncase $2 in {answers} *) echo "$@" >>{log}; exec "$@";; esac\n'
    write(workspace.folder / "bin/ccache", ccache).chmod(0o755)
    workspace.upstream("answer", {"CMakeLists.txt": LIBRARY, "answer.c": "int answer;\n"})
    workspace.recipe("answer", cmake={})
    workspace.build("answer", env={"PATH": f"{workspace.folder}/bin:/usr/bin:/bin"})
    assert "answer.c" in log.read_text()


def test_a_compile_error_names_the_file_that_people_edit(workspace):
    workspace.upstream("lib", {"x.c": "oops\n"})
    workspace.recipe("lib", script={"build": 'cc -c "$SOURCE_DIR/x.c"'})
    assert f"build failed: {workspace.source('lib', 'x.c')}:1:" in workspace.run("build", "lib", status=1)


def test_a_recipe_that_installs_nothing_is_pointed_out(workspace):
    workspace.script("lib", 'touch "$BUILD_DIR/misplaced"')
    assert "lib installed nothing" in workspace.run("build", "lib")
    workspace.project("app")
    workspace.change("app", script={"install": 'touch "$BUILD_DIR/misplaced"'})
    assert "app: it installed nothing" in workspace.run("build", "app", status=1)


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_a_check_that_is_a_program_is_linked_and_run(workspace, language):
    workspace.script("lib", "mkdir lib; echo 'int answer = 3;' | cc -xc -shared - -o lib/libanswer.so")
    for expected, status in ((3, 0), (4, 1)):
        program = f"extern int answer; // it's $quoted\nint main() {{ return answer != {expected}; }}"
        workspace.change("lib", checks=[{language: program, "link": "answer"}])
        workspace.run("build", "lib", status=status)


def test_the_shell_can_configure_without_building(workspace):
    steps = {"configure": 'echo "it\'s $ROCM_VERSION" >configured', "build": "touch built"}
    workspace.recipe("lib", source="none", script=steps)
    workspace.run("shell", "lib", "--", "babs_configure")
    assert [path.read_text() for path in (workspace.root / "builddir/lib/build").iterdir()] == ["it's 6.4.3\n"]
