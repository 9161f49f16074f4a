// physctl: the command-line client of physd. docs/physctl.md is its manual.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/physctl/commands.h"
#include "clients/physctl/output.h"

namespace physd::physctl {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitMisuse = 2;

constexpr Flag kFlags[] = {
    {"server", Flag::kText, "HOST:PORT",
     "the daemon (default 127.0.0.1:50051)"},
    {"json", Flag::kSwitch, "", "print protobuf JSON, one message a line"},
    {"timeout", Flag::kSeconds, "S", "give up on a call after S seconds"},
    {"help", Flag::kSwitch, "", "show this help"},
    {"paused", Flag::kSwitch, "", "do not start the world's clock"},
    {"lease", Flag::kSeconds, "S",
     "delete the world after S seconds with no write"},
    {"save", Flag::kText, "SAVE", "use one of the world's saves"},
    {"meshes-as-static", Flag::kSwitch, "",
     "load a glTF without physics as static level geometry"},
    {"bodies", Flag::kSwitch, "", "list the world's bodies"},
    {"body", Flag::kCount, "ID", "show one body in full"},
    {"joints", Flag::kSwitch, "", "list the world's joints"},
    {"joint", Flag::kCount, "ID", "show one joint in full"},
    {"ticks", Flag::kCount, "N", "take N steps"},
    {"every", Flag::kCount, "K", "print poses after every K-th tick"},
    {"threads", Flag::kCount, "T",
     "accepted as by physd simulate; the daemon's own count applies"},
    {"profile", Flag::kSwitch, "",
     "add each phase's time, and counts of the work"},
    {"seconds", Flag::kSeconds, "S", "go on for S seconds"},
    {"velocities", Flag::kSwitch, "", "show velocities with the poses"},
    {"resume", Flag::kSwitch, "", "resume each world once it is being watched"},
    {"at-tick", Flag::kCount, "N", "queue the batch for just before step N"},
    {"skip-missing", Flag::kSwitch, "",
     "leave out commands whose target is gone"},
};

constexpr char kCommonFlags[] = "server json timeout help";

struct Command {
  const char* name;
  // [WORD] may be left out, and WORD... repeated.
  const char* words;
  const char* flags;
  const char* summary;
  absl::Status (*run)(const Invocation&);
  const char* details = "";
  // Flags of which at most one may be given.
  const char* rivals = "";
};

constexpr Command kCommands[] = {
    {"create", "NAME [FILE]", "paused lease meshes-as-static",
     "make a world from a .json, .gltf or .glb scene, or a snapshot", Create,
     "With no FILE the world is empty."},
    {"list", "", "", "list the daemon's worlds", List},
    {"get", "NAME", "bodies body joints joint",
     "show a world, its bodies or its joints", Get, "",
     "bodies body joints joint"},
    {"watch", "NAME...", "every velocities seconds resume",
     "print poses and events as they happen", Watch,
     "With --json it prints every frame.", "json every"},
    {"apply", "NAME COMMANDS", "at-tick skip-missing",
     "change a world with a batch of commands", Apply,
     "COMMANDS is a JSON object or array, a file of it, or - for standard "
     "input:\n"
     R"(  physctl apply demo '{"apply_impulse": {"id": 2, "impulse": {"y": 900}}}')"},
    {"query", "NAME QUERIES", "",
     "cast rays and shapes, find overlaps and contacts", Query,
     "QUERIES is a JSON object or array, a file of it, or - for standard "
     "input:\n"
     R"(  physctl query demo '{"ray_cast": {"origin": {"y": 20}, "direction": {"y": -1}}}')"},
    {"pause", "NAME", "", "stop a world's clock", Pause},
    {"resume", "NAME", "", "let a world run in real time", Resume},
    {"step", "NAME", "ticks every profile", "step a paused world", Step,
     "By default it takes one step."},
    {"profile", "NAME", "seconds", "show where a world's step time goes",
     Profile, "By default it covers every step so far."},
    {"save", "NAME SAVE", "", "have the daemon hold a snapshot of a world",
     Save},
    {"forget", "NAME SAVE", "", "delete a save", Forget},
    {"snapshot", "NAME FILE", "save", "write a snapshot to a file", Snapshot},
    {"restore", "NAME [FILE]", "save", "put a world back as it was", Restore,
     "Give a snapshot FILE, or --save."},
    {"fork", "NAME NEW", "save paused lease", "make a copy of a world", Fork},
    {"export", "NAME", "save", "print a world as a scene", Export},
    {"record", "NAME FILE", "seconds",
     "record a world, for physd simulate to replay", Record,
     "It goes on until it is interrupted, or the world is deleted."},
    {"delete", "NAME", "", "delete a world", Delete},
    {"simulate", "FILE", "ticks every threads profile meshes-as-static",
     "step a scene at full speed in a temporary world", Simulate,
     "By default it takes 600 steps and prints after the last."},
};

std::vector<std::string> SplitWords(const char* text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

void PrintFlags(const std::string& names) {
  std::vector<Row> rows;
  for (const std::string& name : SplitWords(names.c_str())) {
    const Flag& flag = *std::ranges::find(kFlags, name, &Flag::name);
    rows.push_back(
        {absl::StrCat("  --", name, flag.kind == Flag::kSwitch ? "" : "=",
                      flag.value),
         flag.help});
  }
  PrintLine("\nFlags:");
  PrintTable(rows);
}

void PrintOverview() {
  PrintLine("Usage: physctl COMMAND [ARGUMENTS] [FLAGS]\n\nCommands:");
  std::vector<Row> rows;
  for (const Command& command : kCommands) {
    rows.push_back({absl::StrCat("  ", command.name, " ", command.words),
                    command.summary});
  }
  PrintTable(rows);
  PrintFlags(kCommonFlags);
  PrintLine("\n`physctl COMMAND --help` tells more.");
}

void PrintHelp(const Command& command) {
  PrintLine(absl::StrCat("physctl ", command.name, " ", command.words, ": ",
                         command.summary));
  if (*command.details != '\0') PrintLine(absl::StrCat("\n", command.details));
  PrintFlags(absl::StrCat(command.flags, " ", kCommonFlags));
}

absl::Status CheckUsage(const Command& command, const Arguments& arguments) {
  const std::vector<std::string> allowed =
      SplitWords(absl::StrCat(command.flags, " ", kCommonFlags).c_str());
  for (const auto& [flag, value] : arguments.flags()) {
    if (std::ranges::find(allowed, flag) == allowed.end()) {
      return absl::InvalidArgumentError(
          absl::StrCat(command.name, " does not take --", flag));
    }
  }
  std::vector<std::string> rivals = SplitWords(command.rivals);
  std::erase_if(rivals, [&](const auto& flag) { return !arguments.Has(flag); });
  if (rivals.size() > 1) {
    return absl::InvalidArgumentError(
        absl::StrCat("give --", rivals[0], " or --", rivals[1], ", not both"));
  }
  const std::string pattern = command.words;
  const size_t named = SplitWords(command.words).size();
  const size_t given = arguments.words().size() - 1;
  if (given + (pattern.ends_with("]") ? 1 : 0) < named ||
      (given > named && !pattern.ends_with("..."))) {
    return absl::InvalidArgumentError(
        absl::StrCat("usage: physctl ", command.name, " ", pattern));
  }
  return absl::OkStatus();
}

int Complain(absl::string_view message, int exit_status) {
  std::cout.flush();
  std::cerr << "physctl: " << Printable(std::string(message))
            << (exit_status == kExitMisuse ? " (see physctl --help)\n" : "\n");
  return exit_status;
}

int Execute(const Command& command, const Arguments& arguments) {
  ClientOptions options;
  options.server = arguments.Text("server", options.server);
  if (const auto seconds = arguments.Seconds("timeout")) {
    options.timeout = std::chrono::ceil<std::chrono::milliseconds>(
        std::chrono::duration<double>(*seconds));
  }
  const absl::Status status = command.run({Client(options), arguments});
  if (absl::IsUnavailable(status)) {
    return Complain(
        absl::StrCat("no daemon answers at ", options.server, " (",
                     status.message(), "); `physd serve` starts one"),
        kExitFailure);
  }
  if (!status.ok()) return Complain(status.message(), kExitFailure);
  return std::cout.flush() ? 0
                           : Complain("cannot write the output", kExitFailure);
}

int Run(int argc, char** argv) {
  const absl::StatusOr<Arguments> arguments =
      Arguments::Parse(argc, argv, kFlags);
  if (!arguments.ok())
    return Complain(arguments.status().message(), kExitMisuse);
  if (arguments->words().empty() || arguments->words()[0] == "help") {
    PrintOverview();
    return arguments->Has("help") || !arguments->words().empty() ? 0
                                                                 : kExitMisuse;
  }
  const std::string& name = arguments->words()[0];
  const Command* command = std::ranges::find(kCommands, name, &Command::name);
  if (command == std::end(kCommands)) {
    return Complain("unknown command " + name, kExitMisuse);
  }
  if (arguments->Has("help")) {
    PrintHelp(*command);
    return 0;
  }
  const absl::Status usage = CheckUsage(*command, *arguments);
  if (!usage.ok()) return Complain(usage.message(), kExitMisuse);
  return Execute(*command, *arguments);
}

}  // namespace
}  // namespace physd::physctl

int main(int argc, char** argv) { return physd::physctl::Run(argc, argv); }
