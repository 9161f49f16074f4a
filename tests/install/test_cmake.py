"""`cmake --install` with find_package, and FetchContent."""

import re
import subprocess

import consumer
from consumer import ENGINE_EXAMPLE, ENGINE_OUTPUT, FINDING, WITHOUT_ENGINE, WITHOUT_GRPC
from manual import check_falling_box, falling_box
from programs import BUILD, ROOT, run


def files_in(folder, pattern="*"):
    return {str(path.relative_to(folder)) for path in folder.rglob(pattern) if path.is_file()}


def as_built(project):
    """Asks more of libraries that were built to link into a shared one."""
    shareable = re.search(r"^PHYSD_PIC:BOOL=ON$", (BUILD / "CMakeCache.txt").read_text(), re.M)
    return consumer.in_shared_library(project) if shareable else project


def test_only_public_headers_are_installed(prefix):
    protos = files_in(ROOT / "proto", "*.proto")
    assert files_in(prefix / "share/physd/proto") == protos
    messages = {name.replace(".proto", ".pb.h") for name in protos}
    libraries = ("core", "clients/cpp", "embedded")
    public = {name for library in libraries for name in files_in(ROOT / library / "include")}
    assert files_in(prefix / "include") == public | messages
    # A checkout at /physd must not be taken for the end of share/physd.
    checkout = re.compile(rf"(?<![\w}}]){re.escape(str(ROOT))}(?![\w-])")
    for path in prefix.rglob("*.cmake"):
        assert not checkout.search(path.read_text()), path


def test_the_engine_needs_no_grpc(prefix, tmp_path):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", *WITHOUT_GRPC]
    output = consumer.build_and_run(tmp_path, as_built(FINDING), ENGINE_EXAMPLE, *options)
    assert output == ENGINE_OUTPUT


def test_the_client_needs_no_engine(prefix, daemon, tmp_path):
    project, source = (
        as_built(FINDING.replace("core", "client")),
        falling_box("cpp", daemon.address),
    )
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", *WITHOUT_ENGINE]
    check_falling_box(consumer.build_and_run(tmp_path, project, source, *options))


def test_the_predictor_needs_no_grpc(prefix, tmp_path):
    source = """
        #include <physd/predictor.h>
        #include <cstdio>
        int main() { std::printf("%d", physd::Predictor::Create({})->Predict()->started()); }
    """
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_DISABLE_FIND_PACKAGE_gRPC=ON"]
    project = FINDING.replace("core", "embedded")
    assert consumer.build_and_run(tmp_path, project, source, *options) == "0"


def test_a_missing_dependency_is_named(prefix, tmp_path):
    configure = consumer.write(tmp_path, FINDING.replace("core", "client"), ENGINE_EXAMPLE)
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", *WITHOUT_GRPC]
    done = subprocess.run([*configure, *options], capture_output=True, text=True)
    assert done.returncode != 0
    assert "physd::client needs gRPC::grpc++" in " ".join(done.stderr.split())


def test_fetching_the_engine(git_url, tmp_path):
    project = consumer.in_shared_library(consumer.fetching(git_url))
    # Compiling for one instruction set is several times quicker.
    options = ["-DCMAKE_CXX_FLAGS=-DHWY_COMPILE_ONLY_STATIC", *WITHOUT_GRPC]
    assert consumer.build_and_run(tmp_path, project, ENGINE_EXAMPLE, *options) == ENGINE_OUTPUT


def test_fetching_the_client_plans_nothing_else(git_url, tmp_path):
    """Compiling it would take a minute, so only the plan is checked."""
    project = consumer.fetching(git_url).replace("physd::core", "physd::client")
    run(*consumer.write(tmp_path, project, ENGINE_EXAMPLE), "-DPHYSD_BUILD_CLIENT=ON")
    commands = run("ninja", "-C", tmp_path / "build", "-t", "commands")
    targets = set(re.findall(r"CMakeFiles/(\w+)\.dir", commands))
    assert targets == {"drop", "physd_client", "physd_grpc", "physd_proto"}
