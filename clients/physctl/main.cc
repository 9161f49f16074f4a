// physctl: the command-line client of physd. docs/physctl.md is its manual.
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "clients/physctl/cli/command_line.h"
#include "clients/physctl/cli/completion.h"
#include "clients/physctl/invocation/connection.h"
#include "clients/physctl/invocation/invocation.h"
#include "google/protobuf/stubs/logging.h"
#include "physd/error_details.h"

namespace physd::physctl {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitMisuse = 2;

int Fail(absl::string_view message, int exit_status) {
  std::cout.flush();
  Notify(std::string(message) +
         (exit_status == kExitMisuse ? " (see physctl --help)" : ""));
  return exit_status;
}

// physctl keeps no fence, so it cannot write to a world that has an owner.
std::string ExplainFence(const Command& command, const Arguments& arguments,
                         const std::string& owner) {
  const std::vector<std::string> words = SplitWords(command.words);
  const bool names_one = !words.empty() && words.front() == "NAME";
  const std::string world = names_one ? arguments.words.front() : "";
  return absl::StrCat(names_one ? world : "the world", " is owned by ", owner,
                      ", and only its owner may change it; `physctl claim ",
                      names_one ? world : "NAME",
                      "` shuts that owner out, and leaves it with none");
}

int Execute(const Command& command, const Arguments& arguments) {
  const absl::StatusOr<ClientOptions> options =
      command.needs == Command::kNothing ? ClientOptions()
                                         : ReadClientOptions(arguments);
  if (!options.ok()) return Fail(options.status().message(), kExitMisuse);
  if (command.needs == Command::kRunningDaemon) AwaitDaemon(*options);
  const absl::Status status =
      command.run({Client(*options), *options, arguments});
  if (ErrorDetails details = DetailsOf(status); details.reason == "FENCED") {
    return Fail(ExplainFence(command, arguments, details.metadata["owner"]),
                kExitFailure);
  }
  if (!status.ok()) {
    return Fail(Explain(status, *options),
                IsMisuse(status) ? kExitMisuse : kExitFailure);
  }
  return std::cout.flush() ? 0 : Fail("cannot write the output", kExitFailure);
}

int Run(const std::vector<std::string>& words) {
  // The libraries' own logs would repeat each error in their own words.
  google::protobuf::SetLogHandler(nullptr);
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);
  if (!words.empty() && words.front() == kCompleteCommand)
    return PrintCompletions({words.begin() + 1, words.end()}) ? 0
                                                              : kExitFailure;
  const absl::StatusOr<CommandLine> line = ParseCommandLine(words);
  if (!line.ok()) return Fail(line.status().message(), kExitMisuse);
  if (line->command != nullptr) return Execute(*line->command, line->arguments);
  std::cout << (line->answer.empty() ? Overview() : line->answer);
  return line->answer.empty() ? kExitMisuse : 0;
}

}  // namespace
}  // namespace physd::physctl

int main(int argc, char** argv) {
  return physd::physctl::Run({argv + 1, argv + argc});
}
