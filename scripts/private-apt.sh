# shellcheck shell=bash
# For scripts that download Debian's packages without installing them. Source it.

# Makes the array `apt` a command that asks the machine's own mirrors, with its lists in the
# current folder, so that the machine's settings stay as they are. The first argument is
# `deb` or `deb-src`, and the rest go to apt-get.
open_private_apt() {
  mkdir -p lists/partial archives/partial parts
  apt-get indextargets --no-release-info --format "$1 \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" \
    'Identifier: Packages' | grep -E '/(debian|ubuntu)[^ ]* ' | sort -u >sources.list
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/parts"
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)" "${@:2}")
  "${apt[@]}" update
}
