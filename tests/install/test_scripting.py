"""The Python and TypeScript packages, and the protos for other languages."""

import sys

import pytest
from manual import check_falling_box, falling_box
from programs import PACKAGES, ROOT, run


@pytest.fixture
def version(prefix):
    """Every package has the daemon's."""
    return run(prefix / "bin/physd", "--version").split()[-1]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_python(origin, version, git_url, daemon, tmp_path):
    requirement = {
        "wheel": PACKAGES / f"physd-{version}-py3-none-any.whl",
        "git": f"git+{git_url}#subdirectory=clients/python",
    }[origin]
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", tmp_path)
    python = [tmp_path / "bin/python", "-I"]
    # With no index, pip also shows that Debian's packages meet the requirements.
    run(*python, "-m", "pip", "install", "--no-index", "--no-build-isolation", requirement)
    [package] = tmp_path.glob("lib/*/site-packages/physd")
    assert (package / "py.typed").exists()
    assert (package / "v1/scene_pb2.pyi").exists()
    check_falling_box(run(*python, "-c", falling_box("python", daemon.address), cwd=tmp_path))


def test_typescript(version, daemon, tmp_path):
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "drop.ts").write_text(falling_box("ts", daemon.address))
    flags = ["--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts"]
    run("npm", "install", *flags, PACKAGES / f"physd-{version}.tgz", cwd=tmp_path)
    tools = ROOT / "clients/node_modules"
    options = [
        "--strict",
        "--target",
        "es2022",
        "--module",
        "nodenext",
        "--skipLibCheck",
        "--types",
        "node",
    ]
    run(tools / ".bin/tsc", *options, "--typeRoots", tools / "@types", "drop.ts", cwd=tmp_path)
    check_falling_box(run("node", "drop.js", cwd=tmp_path))


def test_options_for_other_languages(prefix, tmp_path):
    folder = prefix / "share/physd/proto"
    protos = [path.relative_to(folder) for path in folder.rglob("*.proto")]
    run("protoc", f"--csharp_out={tmp_path}", f"--java_out={tmp_path}", *protos, cwd=folder)
    assert (tmp_path / "physd/v1/CreateWorldRequest.java").exists()
    assert {path.parent for path in tmp_path.rglob("*.java")} == {tmp_path / "physd/v1"}
    for proto in protos:
        name = proto.stem.title().replace("_", "")
        assert "namespace Physd.V1 {" in (tmp_path / f"{name}.cs").read_text()
        assert 'go_package = "physd/v1;physdv1"' in (folder / proto).read_text()
