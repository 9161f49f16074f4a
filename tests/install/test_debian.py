"""The Debian packages, unpacked into a root of their own."""

import configparser
import json
import re
import urllib.request

import consumer
import pytest
from programs import BUILD, ROOT, Daemon, clean_environment, run


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("debian")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    found = {path.name.split("_")[0]: path for path in folder.glob("*.deb")}
    assert found.keys() == {"physd", "libphysd-dev"}
    for name, path in found.items():
        run("dpkg-deb", "--extract", path, folder / name)
    return {name: (path, folder / name) for name, path in found.items()}


def depends(package):
    return run("dpkg-deb", "--field", package, "Depends").strip()


def test_depends_has_every_library_and_no_tool(packages):
    package, root = packages["physd"]
    names = {each.split()[0] for each in depends(package).split(",")}
    headers = run("readelf", "--dynamic", *(root / "usr/bin").iterdir())
    libraries = set(re.findall(r"Shared library: \[(.*)\]", headers))
    assert any(library.startswith("libgrpc++") for library in libraries)
    for library in libraries:
        found = run("dpkg", "--search", f"*/{library}").splitlines()
        owners = [line.partition(": ")[0] for line in found if not line.startswith("diversion")]
        aliases = run("dpkg-query", "--show", "--showformat=${Package},${Provides},", *owners)
        assert names & set(re.split(r"[ ,]+", aliases)), library
    assert not [name for name in names if name.endswith("-dev") or "compiler" in name]
    assert "RUNPATH" not in headers


def test_this_machine_meets_what_they_depend_on(packages):
    for package, _ in packages.values():
        run("dpkg-checkbuilddeps", "-d", depends(package), "-c", "", "/dev/null")


def test_the_service_keeps_a_fallen_box(packages, tmp_path):
    root = packages["physd"][1]
    unit = configparser.ConfigParser(interpolation=None)
    unit.read_string((root / "usr/lib/systemd/system/physd.service").read_text())
    program, *arguments = unit["Service"]["ExecStart"].split()
    assert arguments == ["serve"]
    name, value = unit["Service"]["Environment"].replace("%S", str(tmp_path)).split("=")
    assert value == str(tmp_path / unit["Service"]["StateDirectory"])
    (tmp_path / unit["Service"]["StateDirectory"]).mkdir()

    def start():
        return Daemon(program=root / program.lstrip("/"), environment={name: value})

    def physctl(*words):
        environment = clean_environment() | {"PHYSD_SERVER": daemon.address}
        return run(root / "usr/bin/physctl", *words, env=environment)

    with start() as daemon:
        physctl(
            "create", "drop", root / "usr/share/physd/scenes/drop.json", "--paused", "--durable"
        )
        physctl("step", "drop", "--ticks=120")
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"{daemon.url}/viewer.js") as response:
            assert response.read() == (ROOT / "build/share/physd/viewer/viewer.js").read_bytes()
    with start() as daemon:
        crate = json.loads(physctl("get", "drop", "--body=2", "--json"))
    assert crate["body"]["position"]["y"] == pytest.approx(0.5, abs=0.01)


def test_installing_enables_the_service(packages, tmp_path):
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    forces = "--force-depends,not-root,script-chrootless,bad-path"
    dpkg = ["dpkg", f"--root={tmp_path}", f"--log={tmp_path}/log", forces]
    link = tmp_path / "etc/systemd/system/multi-user.target.wants/physd.service"
    run(*dpkg, "--install", packages["physd"][0])
    assert link.is_symlink()
    run(*dpkg, "--purge", "physd")
    assert not link.is_symlink()


@pytest.mark.parametrize(
    ("package", "folder", "phrases"),
    [
        ("physd", "physd", ["G-Truc", "Niels Lohmann", "Cincinnati", "Boost Software License"]),
        ("physd", "physd/viewer", ["three.js authors", "Buf Technologies", "The Connect Authors"]),
        ("libphysd-dev", "libphysd-dev", ["G-Truc", "Niels Lohmann", "The Abseil Authors"]),
    ],
)
def test_notices_of_bundled_code(packages, package, folder, phrases):
    text = (packages[package][1] / "usr/share" / folder / "THIRD-PARTY-NOTICES.txt").read_text()
    assert [phrase for phrase in phrases if phrase not in text] == []
    # The Apache licence asks for a copy of its whole text.
    assert "END OF TERMS AND CONDITIONS" in text


def test_completions(packages):
    share = packages["physd"][1] / "usr/share"
    script = share / "bash-completion/completions/physctl"
    assert "physctl" in run("bash", "-c", 'source "$0" && complete -p physctl', script)
    assert (share / "zsh/vendor-completions/_physctl").read_text().startswith("#compdef physctl")
    assert "complete -c physctl" in (share / "fish/vendor_completions.d/physctl.fish").read_text()


def test_both_libraries_link_into_one_program(packages, tmp_path):
    project = consumer.FINDING.replace(" COMPONENTS core", "")
    project += "target_link_libraries(drop PRIVATE physd::client)\n"
    source = "#include <physd/client.h>\nphysd::Client unused;\n" + consumer.ENGINE_EXAMPLE
    option = f"-DCMAKE_PREFIX_PATH={packages['libphysd-dev'][1]}/usr"
    assert consumer.build_and_run(tmp_path, project, source, option) == consumer.ENGINE_OUTPUT
