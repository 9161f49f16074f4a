#include "clients/physctl/cli/command_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "clients/physctl/cli/completion.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/load/load.h"
#include "clients/physctl/preview/preview.h"

namespace physd::physctl {
namespace {

// Every command that talks to a daemon takes these.
constexpr char kCommonFlags[] =
    "server token token-file tls ca cert key json timeout";

constexpr Flag kFlags[] = {
    {"server", Flag::kText, "ADDRESS",
     "HOST:PORT or unix:PATH (default 127.0.0.1:50051)"},
    {"token", Flag::kText, "TOKEN", "for a daemon that asks for one"},
    {"token-file", Flag::kText, "FILE", "read the token from a file"},
    {"tls", Flag::kSwitch, "",
     "connect with TLS, trusting the system's authorities"},
    {"ca", Flag::kText, "FILE", "connect with TLS, trusting this authority"},
    {"cert", Flag::kText, "FILE", "the client's certificate, for mutual TLS"},
    {"key", Flag::kText, "FILE", "that certificate's private key"},
    {"json", Flag::kSwitch, "", "print JSON, one message a line"},
    {"timeout", Flag::kSeconds, "S", "give up on a call after S seconds"},
    {"paused", Flag::kSwitch, "", "do not start the world's clock"},
    {"lease", Flag::kSeconds, "S",
     "delete the world after S seconds with no write"},
    {"pause-on-lapse", Flag::kSwitch, "",
     "pause the world when its lease runs out, and keep it"},
    {"owner", Flag::kText, "OWNER", "give the world an owner"},
    {"label", Flag::kRepeated, "KEY=VALUE", "a label; repeat it for several"},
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
    {"durable", Flag::kSwitch, "",
     "keep the world across restarts of the daemon"},
    {"recover-paused", Flag::kSwitch, "", "bring a durable world back paused"},
    {"start", Flag::kSwitch, "", "use what the world was created from"},
    {"interval", Flag::kSeconds, "S", "refresh every S seconds (default 1)"},
    {"undo", Flag::kSwitch, "", "take new worlds again"},
    {"name", Flag::kText, "NAME",
     "name the world, or start the worlds' names, with this"},
    {"replace", Flag::kSwitch, "", "delete any world that has the name"},
    {"worlds", Flag::kCount, "N",
     "run N worlds, or start the search there (default 10)", load::kMostWorlds},
    {"duration", Flag::kSeconds, "S",
     "measure for this long, as in 90s or 5m (default 30s)"},
    {"subscribers", Flag::kCount, "N",
     "subscribers to each whole world (default 1)", 200},
    {"stream-per-world", Flag::kSwitch, "",
     "use a stream for each world, not one for all"},
    {"compact", Flag::kSwitch, "", "subscribe to compact poses"},
    {"rate", Flag::kNumber, "R",
     "commands a second to each copy of a scene (default 10)", 10'000},
    {"allow-sleep", Flag::kSwitch, "", "let bodies fall asleep"},
    {"min-on-time", Flag::kNumber, "PERCENT",
     "fail if fewer ticks are on time (default 99)", 100},
    {"max-lateness", Flag::kSeconds, "S",
     "fail if tick lateness at p99 is over this, as in 5ms"},
    {"max-latency", Flag::kSeconds, "S",
     "fail if command-to-frame latency at p99 is over this"},
    {"max-outage", Flag::kSeconds, "S",
     "pass although a daemon is away for up to this long"},
    {"find-capacity", Flag::kSwitch, "",
     "search for the most worlds that pass"},
    {"html", Flag::kText, "FILE",
     "also write the report as a page with charts"},
};

constexpr Command kCommands[] = {
    {"create", "NAME [FILE]",
     "paused lease pause-on-lapse owner label durable recover-paused "
     "meshes-as-static",
     "make a world from a .json, .gltf or .glb scene, or a snapshot", Create,
     "With no FILE the world is empty."},
    {"list", "", "label", "list the daemon's worlds", List,
     "With --label it lists those that have every one. A KEY alone fits any "
     "value."},
    {"top", "", "interval seconds", "show the busiest worlds, live", Top},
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
    {"profile", "NAME", "seconds", "show where a world's time goes", Profile,
     "By default it covers all of the world's time so far."},
    {"save", "NAME SAVE", "", "have the daemon hold a snapshot of a world",
     Save},
    {"forget", "NAME SAVE", "", "delete a save", Forget},
    {"snapshot", "NAME FILE", "save", "write a snapshot to a file", Snapshot},
    {"restore", "NAME [FILE]", "save start", "put a world back as it was",
     Restore, "Give a snapshot FILE, --save or --start.", "save start"},
    {"fork", "NAME NEW",
     "save paused lease pause-on-lapse owner label durable recover-paused",
     "make a copy of a world", Fork},
    {"export", "NAME", "save", "print a world as a scene", Export},
    {"record", "NAME FILE", "seconds",
     "record a world, for physd simulate or physctl load to replay", Record,
     "It goes on until it is interrupted, or the world is deleted."},
    {"label", "NAME LABEL...", "", "set or remove a world's labels", Label,
     "A LABEL is KEY=VALUE, or KEY= to take it off."},
    {"claim", "NAME [OWNER]", "", "give a world a new owner, or none", Claim,
     "The owner before can no longer write to it. With no OWNER, anyone can."},
    {"delete", "NAME", "", "delete a world", Delete},
    {"simulate", "FILE", "ticks every threads profile meshes-as-static",
     "step a scene at full speed in a temporary world", Simulate,
     "By default it takes 600 steps and prints after the last."},
    {"preview", "FILE", "name replace paused meshes-as-static",
     "keep a world in step with a file that an editor saves", Preview,
     "It goes on until it is interrupted, and then deletes the world."},
    {"load", "FILE",
     "worlds duration subscribers stream-per-world compact rate allow-sleep "
     "min-on-time max-lateness max-latency max-outage find-capacity html name "
     "lease durable meshes-as-static",
     "measure the daemon under many copies of a scene or a recording", Load,
     "A recording, from `physctl record`, brings its own commands, queries "
     "and\n"
     "subscribers. The test fails if a threshold is missed, or anything is "
     "lost.",
     "find-capacity allow-sleep"},
    {"health", "[SHARD]", "", "check that the daemon is serving", Health, "",
     "", Command::kAddress},
    {"drain", "[SHARD]", "undo",
     "refuse new worlds, and wait for the present ones to end", Drain,
     "--timeout limits the wait too. The daemon goes on refusing after it."},
    {"completion", "SHELL", "",
     "print a completion script for bash, zsh or fish", Completion,
     "For example:\n  source <(physctl completion bash)", "",
     Command::kNothing},
};

}  // namespace

std::span<const Command> AllCommands() { return kCommands; }

const Command* FindCommand(const std::string& name) {
  const Command* command = std::ranges::find(kCommands, name, &Command::name);
  return command == std::end(kCommands) ? nullptr : command;
}

const Flag* FindFlag(const std::string& name) {
  const Flag* flag = std::ranges::find(kFlags, name, &Flag::name);
  return flag == std::end(kFlags) ? nullptr : flag;
}

std::vector<Flag> FlagsOf(const Command* command) {
  if (command != nullptr && command->needs == Command::kNothing) return {};
  std::vector<Flag> flags;
  for (const std::string& name : SplitWords(absl::StrCat(
           command != nullptr ? command->flags : "", " ", kCommonFlags)))
    flags.push_back(*FindFlag(name));
  return flags;
}

std::vector<std::string> SplitWords(const std::string& text) {
  return absl::StrSplit(text, ' ', absl::SkipEmpty());
}

}  // namespace physd::physctl
