"""A user's CMake project, made from the examples of docs/installing.md."""

import os
import re

from manual import examples
from programs import run

WITHOUT_GRPC = ["-DCMAKE_DISABLE_FIND_PACKAGE_gRPC=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_Protobuf=ON"]
WITHOUT_ENGINE = ["-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_Qhull=ON"]

FINDING, FETCHING = examples("installing.md", "cmake")
[ENGINE_EXAMPLE] = examples("installing.md", "cpp")
ENGINE_OUTPUT = "0.50\n"


def fetching(url):
    return re.sub(r"find_package.*\n", FETCHING.replace(" URL ", f" {url} "), FINDING)


def write(folder, project, source):
    (folder / "CMakeLists.txt").write_text(project)
    (folder / "drop.cc").write_text(source)
    return ["cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja"]


def build_and_run(folder, project, source, *options):
    run(*write(folder, project, source), *options)
    run("cmake", "--build", folder / "build", "--parallel", str(os.cpu_count()))
    return run(folder / "build/drop")


def in_shared_library(project):
    """Moves all of the program, `main` included, to a shared library."""
    library = project.replace("add_executable(drop", "add_library(plugin SHARED")
    return library.replace("target_link_libraries(drop", "target_link_libraries(plugin") + (
        "target_link_options(plugin PRIVATE -Wl,--no-undefined)\n"
        "file(TOUCH empty.cc)\n"
        "add_executable(drop empty.cc)\n"
        "target_link_libraries(drop PRIVATE plugin)\n"
    )
