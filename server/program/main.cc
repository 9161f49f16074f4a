#include <cstdio>
#include <span>
#include <string_view>

#include "server/program/commands.h"
#include "server/program/problems.h"

namespace {

constexpr char kOverview[] = R"(Usage: physd COMMAND [FLAGS]

Commands:
  serve           host worlds and serve them over gRPC
  simulate FILE   step a scene as fast as possible, with no server

'physd COMMAND --help' lists a command's flags; --version prints the version.
)";

}  // namespace

int main(int argc, char** argv) {
  const std::string_view command = argc > 1 ? argv[1] : "";
  const std::span<char*> arguments(argv + 1, argv + argc);
  if (command == "serve") return physd::program::Serve(arguments);
  if (command == "simulate") return physd::program::Simulate(arguments);
  if (command == "--version") {
    std::puts("physd " PHYSD_VERSION);
    return 0;
  }
  const bool asked =
      command == "--help" || command == "-h" || command == "help";
  std::fputs(kOverview, asked ? stdout : stderr);
  return asked ? 0 : physd::program::kUsageError;
}
