"""A real Dask scheduler, and workers that each have a store of their own."""

import json
import re
import shutil
import subprocess
import sys

import psutil
import pytest
from harness import ROOT, files_in, wait_for, write

ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
PLAIN_TCP_ALLOWED = {"DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "False"}


class Cluster:
    def __init__(self, workspace):
        self.workspace, self.processes = workspace, {}

    def start_scheduler(self, *arguments, under=()):
        file = self.workspace.folder / "scheduler.json"
        self.start("scheduler", "scheduler", "--port", "0", "--scheduler-file", file, *arguments, under=under)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def start(self, name, kind, *arguments, under=()):
        (folder := self.workspace.folder / name).mkdir()
        command = [*under, sys.executable, "-m", f"distributed.cli.dask_{kind}", *ON_LOOPBACK, *arguments]
        env = self.workspace.env | {"XDG_CACHE_HOME": str(folder), "TMPDIR": str(folder)}
        with (folder / "log").open("w") as log:
            self.processes[name] = subprocess.Popen(command, env=env, stdout=log, stderr=log)

    def add_workers(self, *names, flags=(), under=()):
        for name in names:
            self.start(name, "worker", self.address, "--name", name, "--no-nanny", *flags, under=under)
        for name in names:
            wait_for(lambda name=name: "Registered to" in (self.workspace.folder / name / "log").read_text())


@pytest.fixture
def unstarted(workspace):
    workspace.settings(cache="../shared")
    cluster = Cluster(workspace)
    yield cluster
    for process in cluster.processes.values():
        process.kill()
        process.wait()


@pytest.fixture
def cluster(unstarted):
    unstarted.start_scheduler()
    return unstarted


@pytest.fixture
def in_own_network():
    """The words that run a command in a network of its own, which has 192.0.2.1 and no way out."""
    if subprocess.run(["unshare", "-Urn", "true"]).returncode:
        pytest.skip("this user may not make namespaces")
    if not shutil.which("ip"):
        pytest.skip("the host has no iproute2")
    set_up = "ip link set lo up; ip address add 192.0.2.1/32 dev lo; echo ready; exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-Urn", "sh", "-ec", set_up], **pipes) as holder:
        assert holder.stdout.readline() == b"ready\n"
        yield ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]


def test_workers_give_the_same_sdk_also_when_one_is_killed(workspace, cluster):
    workspace.diamond()
    gate, places = write(workspace.folder / "gate", ""), workspace.folder / "places"
    for name in ("left", "right"):
        workspace.change(name, prepare=f'echo "$$ $PWD" >>{places}; while [ -e {gate} ]; do sleep 0.05; done')
    workspace.change("app", checks='grep -q "right 1" "$ROCM_PATH/share/app"')
    cluster.add_workers("one", "two")
    with workspace.start("build", "--cluster", cluster.address) as build:
        wait_for(lambda: places.exists() and len(places.read_text().splitlines()) == 2)
        (doomed,) = (int(line.split()[0]) for line in places.read_text().splitlines() if "/one/" in line)
        cluster.processes["one"].kill()
        wait_for(lambda: not psutil.pid_exists(doomed) or psutil.Process(doomed).status() == "zombie")
        gate.unlink()
        output, _ = build.communicate(timeout=300)
    assert build.returncode == 0 and "The worker one was lost" in output and "left: configure" in output, output
    assert not (workspace.root / "builddir/left").exists()
    local = workspace.second_workspace()
    assert local.build() == ["app", "base", "left", "right"]
    assert files_in(workspace.sdk) == files_in(local.sdk)
    assert workspace.build() == []

    workspace.change("right", prepare='echo "$SOURCE_DIR/x.c:1:1: error: mine"; false')
    output = workspace.run("build", "--cluster", cluster.address, status=1)
    assert f"on two: configure failed: {workspace.source('right', 'x.c')}:1:1: error: mine" in output
    assert f"{workspace.root}/logs/right" in output
    assert "error: mine" in workspace.run("log", "right")

    workspace.change("right", prepare=f"echo $$ >{gate}; sleep 600")
    with workspace.start("build", "--cluster", cluster.address) as build:
        wait_for(lambda: gate.exists() and gate.read_text())
        build.terminate()
    wait_for(lambda: not psutil.pid_exists(int(gate.read_text())))

    gate.unlink()
    with workspace.start("build", "--cluster", cluster.address) as build:
        wait_for(lambda: gate.exists() and gate.read_text())
        cluster.processes["scheduler"].kill()
        output, _ = build.communicate(timeout=120)
    assert build.returncode == 1 and "the connection to the Dask scheduler was lost" in output, output
    assert not any(words in output for words in ("unexpectedly", "Traceback", "worker two")), output


def shared_project(workspace, leader_waits_for, helper_runs=""):
    """Returns the file in which the compiler notes each compile. Only a helper has -ffile-prefix-map."""
    log = write(workspace.folder / "compiles", "")
    for name in ("gcc", "g++"):
        wrapper = f"""\
            #!/bin/sh
            for last; do :; done
            case "$*" in
              *-ffile-prefix-map*part[0-9]*.c) until grep -q ^leader {log}; do sleep 0.05; done
                echo "helper ${{last##*/}} $PWD" >>{log}; {helper_runs or ":"} ;;
              *part[0-9]*.c) echo "leader ${{last##*/}} $PWD" >>{log}; until {leader_waits_for}; do sleep 0.05; done ;;
            esac
            exec /usr/bin/{name} "$@"
            """
        write(workspace.folder / "bin" / name, wrapper).chmod(0o755)
    # The largest parts are taken first, and the first three read a header that differs between the workers.
    files = {
        f"part{index}.c": f'#include <stdio.h>\n#include "{"place" if index < 3 else "made"}.h"\n'
        f'void part{index}(void) {{ printf("{index} %s %s %s\\n", TEXT, FOLDER, __FILE__); }}\n'
        + "\n"
        * 9
        * (20 - index)
        for index in range(12)
    }
    files |= {f"grouped{index}.c": f"int grouped{index}(void) {{ return {index}; }}\n" for index in range(3)}
    calls = "".join(f"void part{index}(void); part{index}();" for index in range(12))
    files["main.c"] = f"int grouped1(), grouped2(); int main() {{ {calls} return grouped1() + grouped2() - 3; }}"
    files["CMakeLists.txt"] = """
        cmake_minimum_required(VERSION 3.20)
        project(app C)
        file(WRITE ${CMAKE_BINARY_DIR}/place.h "#define TEXT \\"${CMAKE_SOURCE_DIR}\\"")
        add_custom_command(OUTPUT made.h COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_SOURCE_DIR}/made.in made.h)
        file(GLOB sources *.c)
        add_executable(app ${sources} made.h)
        target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})
        target_compile_definitions(app PRIVATE FOLDER="${CMAKE_SOURCE_DIR}")
        install(TARGETS app)
        """
    workspace.upstream("app", files | {"made.in": '#define TEXT "made"\n'})
    workspace.recipe("app", cmake={}, compile=[{"files": ["grouped*"], "group": 3}])
    workspace.settings(build="app", host_compiler=str(workspace.folder / "bin/gcc"))
    return log


def compiles_by(role, log):
    return [line.split()[1:] for line in log.read_text().splitlines() if line.startswith(role)]


def assert_as_built_by_the_leader(workspace, log):
    source = compiles_by("leader", log)[0][1].removesuffix("build").removesuffix("source/") + "source"
    printed = subprocess.run(workspace.sdk / "bin/app", capture_output=True, text=True, check=True).stdout
    lines = [f"{index} {source if index < 3 else 'made'} {source} {source}/part{index}.c" for index in range(12)]
    assert printed.splitlines() == lines


@pytest.mark.parametrize("in_source", [False, True])
def test_workers_share_one_recipes_compiles(workspace, cluster, in_source):
    log = shared_project(workspace, leader_waits_for=f"[ $(grep -c ^helper {workspace.folder}/compiles) = 11 ]")
    if in_source:  # as PyTorch's setup.py builds
        workspace.recipe(
            "app",
            compile=[{"files": ["grouped*"], "group": 3}],
            prepare='cmake -G Ninja -S "$SOURCE_DIR" -B "$SOURCE_DIR/build" -DCMAKE_INSTALL_PREFIX="$INSTALL_DIR"',
            script={"build": 'ninja -C "$SOURCE_DIR/build"', "install": 'cmake --install "$SOURCE_DIR/build"'},
        )
    cluster.add_workers("one", "two", flags=["--nthreads", "1"])
    output = workspace.run("build", "--cluster", cluster.address)
    assert_as_built_by_the_leader(workspace, log)
    led, helped = ([file for file, _ in compiles_by(role, log)] for role in ("leader", "helper"))
    assert len(set(helped)) == 11 and "has other headers or flags" in output, output
    assert sorted(set(led) - {"part10.c", "part11.c"}) == ["part0.c", "part1.c", "part2.c"]  # it may race the last
    assert len(led) == len(set(led))
    finished = (workspace.root / "logs/app/build.log").read_text()
    assert finished.index("grouped0.c.o: ") < finished.index("part5.c.o: ")  # it is small, but a rule names it
    assert not list(workspace.cache.glob("costs/app.json"))
    assert "CMakeFiles/app.dir/part5.c.o" in (workspace.cache / "costs/objects/app.json").read_text()


def test_a_lost_helper_costs_only_time(workspace, cluster):
    gate = workspace.folder / "gate"
    log = shared_project(workspace, f"[ -e {gate} ]", helper_runs='[ "${last##*/}" != part6.c ] || sleep 600')
    cluster.add_workers("one", "two", flags=["--nthreads", "1"])
    with workspace.start("build", "--cluster", cluster.address) as build:
        wait_for(lambda: "helper part6.c" in log.read_text(), seconds=180)
        cluster.processes["one" if "/one/" in compiles_by("helper", log)[0][1] else "two"].kill()
        assert any("goes on without the help of" in line for line in build.stdout)
        gate.touch()
        output, _ = build.communicate(timeout=180)
    assert build.returncode == 0, output
    assert_as_built_by_the_leader(workspace, log)
    assert sorted(int(file[4:-2]) for file, _ in compiles_by("leader", log)) == [0, 1, 2, *range(6, 12)]


def test_a_helper_leaves_for_a_recipe_that_waits(workspace, cluster):
    """`left` and `right` have to run at once while the leader waits, so one of them needs the helper's worker."""
    ran = f"grep -q right {workspace.build_log}"
    log = shared_project(workspace, leader_waits_for=ran, helper_runs=f"{ran} || sleep 3")
    workspace.project("base", then=f"until grep -q ^helper {log}; do sleep 0.05; done")
    for name, other in (("left", "right"), ("right", "left")):
        meet = f"until grep -q {other} {workspace.build_log}; do sleep 0.05; done"
        workspace.project(name, ["base"], then=f"cp {log} {log}-{name}; {meet}")
    cluster.add_workers("one", "two", "three", flags=["--nthreads", "1"])
    assert workspace.build("app", "left", "right", "--cluster", cluster.address) == ["base", "left", "right"]
    assert all(len(compiles_by("helper", log.with_name(f"compiles-{name}"))) < 11 for name in ("left", "right"))
    assert_as_built_by_the_leader(workspace, log)


def test_a_worker_with_another_compiler_is_named_and_left_out(workspace, cluster):
    """The wrapper reports the version that its caller's environment names."""
    for name in ("gcc", "g++"):
        write(workspace.folder / "bin" / name, '#!/bin/sh\necho "gcc ${RELEASE-12.1}"\n').chmod(0o755)
    workspace.project("base")
    workspace.settings(build="base", host_compiler=str(workspace.folder / "bin/gcc"))
    cluster.add_workers("odd", under=["env", "RELEASE=13.1"])
    assert workspace.build("--cluster", cluster.address, status=1) == []
    assert "The worker odd is left out: its compiler is gcc 13.1" in workspace.output


def test_plain_tcp_beyond_loopback_is_an_explicit_choice(workspace, unstarted, in_own_network):
    workspace.project("base")
    unstarted.start_scheduler("--host", "0.0.0.0", under=in_own_network)
    port = unstarted.address.rpartition(":")[2]
    unstarted.address = f"tcp://192.0.2.1:{port}"
    unstarted.add_workers("one", under=in_own_network)
    for address, exposed in ((f"192.0.2.1:{port}", "192.0.2.1"), (f"tcp://localhost:{port}", "0.0.0.0")):
        assert workspace.build("base", "--cluster", address, status=2, under=in_own_network) == []
        assert f"{exposed}:{port} does not use TLS" in workspace.output
    assert workspace.build("--cluster", unstarted.address, env=PLAIN_TCP_ALLOWED, under=in_own_network) == ["base"]


def test_a_worker_that_listens_beyond_loopback_is_left_out(workspace, unstarted, in_own_network):
    workspace.project("base")
    unstarted.start_scheduler(under=in_own_network)
    unstarted.add_workers("open", flags=["--host", "192.0.2.1"], under=in_own_network)
    assert workspace.build("base", "--cluster", unstarted.address, status=1, under=in_own_network) == []
    assert re.search("The worker open is left out: tcp://192.0.2.1:[0-9]+ does not use TLS", workspace.output)


def test_the_manuals_first_cluster_serves_only_those_who_have_its_key(workspace, unstarted, in_own_network):
    section = (ROOT / "docs/guides/other-hosts.md").read_text().partition("## A cluster")[2]
    make_key = re.search("```sh\n(.*?)```", section, re.DOTALL)[1]
    stranger = {"HOME": str(workspace.folder / "stranger")}
    for env in (workspace.env, workspace.env | stranger):
        subprocess.run(["sh", "-ec", make_key], env=env, check=True, capture_output=True, timeout=60)
    assert (workspace.folder / "home/.config/dask/babs.key").stat().st_mode & 0o077 == 0
    workspace.project("base")
    unstarted.start_scheduler("--protocol", "tls", "--host", "192.0.2.1", under=in_own_network)
    unstarted.add_workers("one", flags=["--host", "192.0.2.1"], under=in_own_network)
    # The stranger trusts the cluster's certificate, and signs with another key.
    stranger["DASK_DISTRIBUTED__COMM__TLS__CA_FILE"] = f"{workspace.env['HOME']}/.config/dask/babs.pem"
    assert workspace.build("base", "--cluster", unstarted.address, status=1, env=stranger, under=in_own_network) == []
    assert "cannot reach a Dask scheduler" in workspace.output
    assert workspace.build("--cluster", unstarted.address, under=in_own_network) == ["base"]


def test_a_local_build_never_imports_dask(workspace):
    workspace.project("base")
    workspace.settings(cache="../shared")
    command = [sys.executable, "-IXimporttime", "-m", "rocmbuild", "build", "base", "--push"]
    imported = subprocess.run(
        command, cwd=workspace.root, env=workspace.env, capture_output=True, text=True, check=True
    ).stderr
    assert " rocmbuild.execute.local" in imported
    assert not any(f" {name}" in imported for name in ("dask", "distributed", "fsspec", "cryptography"))
