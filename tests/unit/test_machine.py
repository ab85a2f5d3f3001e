"""The host's files that need not be UTF-8."""

from pathlib import Path

from harness import write

from rocmbuild.host import machine


def test_an_os_release_in_latin_1(tmp_path, monkeypatch):
    file = write(tmp_path / "os-release", b'# ID=no\nNAME="Caf\xe9 \\"OS\\""\nID=debian\nVERSION_ID=\'12\'\n')
    monkeypatch.setattr(machine, "_OS_RELEASE_FILES", [tmp_path / "missing", file])
    assert machine.os_release.__wrapped__() == {"NAME": 'Caf\ufffd "OS"', "ID": "debian", "VERSION_ID": "12"}


def test_a_cgroup_whose_name_is_not_utf8(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "_CGROUP_FILE", write(tmp_path / "cgroup", b"0::/caf\xe9\n"))
    assert machine._cgroups("cpu") == [Path("/sys/fs/cgroup/caf\udce9"), Path("/sys/fs/cgroup")]
