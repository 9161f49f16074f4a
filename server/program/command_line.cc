#include "server/program/command_line.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <utility>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/base/errors.h"
#include "server/program/machine.h"
#include "server/program/problems.h"

namespace physd::program {
namespace {

// Shows a flag as the manual does, as in --threads=T.
class HelpFormatter final : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(28);
    label("OPTIONS", "FLAGS");
  }

  std::string make_option_opts(const CLI::Option* flag) const override {
    return flag->get_option_text().empty() ? "" : "=" + flag->get_option_text();
  }
};

class Command : public CLI::App {
 public:
  Command(const std::string& name, const std::string& summary)
      : App(summary, "physd " + name) {
    formatter(std::make_shared<HelpFormatter>());
    option_defaults()->group("Flags")->take_all();
    set_help_flag("-h,--help", "print this help");
    footer("Each can also come from a variable: --threads from PHYSD_THREADS.");
    // CLI11's error for an unknown flag shows its value, which may be a token.
    allow_extras();
  }
};

// Stores a flag's value, or returns what is wrong with it.
using Store = std::function<std::string(const std::string&)>;

// Gives the flag its variable, and has `store` take each of its values in turn.
void Bind(CLI::Option& flag, Store store) {
  const std::string variable = absl::AsciiStrToUpper(
      absl::StrReplaceAll("PHYSD_" + flag.get_single_name(), {{"-", "_"}}));
  flag.envname(variable)->each(
      [variable, name = flag.get_name(),
       store = std::move(store)](const std::string& value) {
        const std::string problem = store(value);
        if (problem.empty()) return;
        const char* inherited = std::getenv(variable.c_str());
        const bool from_variable =
            inherited != nullptr && !value.empty() && value == inherited;
        throw CLI::ParseError(
            absl::StrCat(from_variable ? variable : name, " ", problem),
            kUsageError);
      });
}

void AddValue(Command& command, const char* name, const char* placeholder,
              const std::string& help, Store store) {
  Bind(*command.add_option(name, help)->option_text(placeholder),
       [store = std::move(store)](const std::string& value) {
         return value.empty() ? "needs a value" : store(value);
       });
}

void AddText(Command& command, const char* name, const char* placeholder,
             const char* help, std::string& text) {
  AddValue(command, name, placeholder, help, [&text](const std::string& value) {
    text = value;
    return "";
  });
}

// CLI11's own numbers would read 010 as 8.
Store Count(int64_t& count, int64_t least, int64_t most) {
  return [&count, least, most](const std::string& value) -> std::string {
    if (absl::SimpleAtoi(value, &count) && count >= least && count <= most)
      return "";
    return absl::StrCat("must be a whole number from ", least, " to ", most,
                        ", but is ", server::Quote(value));
  };
}

void AddSwitch(Command& command, const char* name, const std::string& help,
               bool& on) {
  Bind(*command.add_flag(name, help), [&on](const std::string& value) {
    return absl::SimpleAtob(value, &on) ? "" : "must be true or false";
  });
}

// The help shows the value that `limit` has now as the default.
void AddLimit(Command& command, const char* name, const char* what,
              int64_t& limit, int64_t most = INT32_MAX) {
  AddValue(command, name, "N", absl::StrCat(what, " (default: ", limit, ")"),
           Count(limit, 1, most));
}

void AddThreads(Command& command, int64_t& threads) {
  constexpr int64_t kMostThreads = 256;
  threads = std::min(UsableProcessors(), kMostThreads);
  AddValue(command, "--threads", "T",
           "step on T threads (default: one for each processor of its quota)",
           Count(threads, 1, kMostThreads));
}

void AddContactLimit(Command& command, int64_t& contacts) {
  AddLimit(command, "--max-contacts",
           "pairs of colliders near each other in a world", contacts);
}

void AddPortFlags(Command& command, ServeFlags& flags) {
  AddValue(command, "--listen", "ADDRESS",
           "for gRPC: HOST:PORT, unix:PATH or one of each; port 0 picks a free "
           "one (default: 127.0.0.1:50051)",
           [&flags](const std::string& address) {
             flags.listen.push_back(address);
             return "";
           });
  AddText(command, "--socket-group", "GROUP",
          "let this group use the Unix socket, besides the daemon's user",
          flags.socket_group);
  AddText(command, "--http", "HOST:PORT",
          "for the viewer, gRPC-Web and metrics, or off (default: "
          "127.0.0.1:8080, or off with only a Unix socket)",
          flags.http);
  AddText(command, "--allow-hosts", "NAMES",
          "host names of the web port, besides localhost, with commas",
          flags.hosts);
  AddText(command, "--allow-origins", "ORIGINS",
          "other sites that may call it, such as http://localhost:5173",
          flags.origins);
  AddText(
      command, "--viewer-dir", "DIR",
      "the viewer's files (default: ../share/physd/viewer from the program)",
      flags.viewer);
}

void AddAccessFlags(Command& command, ServeFlags& flags) {
  AccessFlags& access = flags.access;
  AddText(command, "--token", "TOKEN",
          "need this token; PHYSD_TOKEN keeps it out of ps", access.token);
  AddText(command, "--token-file", "FILE",
          "need one of these: lines of TOKEN read|write [PREFIX]",
          access.token_file);
  AddText(command, "--tls-cert", "FILE",
          "use TLS on both TCP ports, with this PEM chain", access.certificate);
  AddText(command, "--tls-key", "FILE", "its private key", access.key);
  AddText(command, "--tls-client-ca", "FILE",
          "need a client certificate signed by this authority",
          access.client_authority);
  AddSwitch(command, "--insecure",
            "listen beyond loopback with no token and no --tls-client-ca",
            flags.insecure);
}

void AddCapacityFlags(Command& command, server::Capacity& capacity) {
  constexpr int64_t kMostRequestMib = 2047;
  capacity.memory_mib = (UsableMemoryBytes() >> 20) * 3 / 4;
  AddLimit(command, "--max-worlds", "worlds", capacity.worlds);
  AddLimit(command, "--max-streams", "open streams", capacity.streams);
  AddLimit(command, "--max-subscribers", "pairs of a stream and a world",
           capacity.subscribers);
  AddLimit(command, "--max-load-percent",
           "load from which new worlds are refused", capacity.load_percent);
  AddLimit(command, "--max-memory-mib", "memory that the daemon stays within",
           capacity.memory_mib);
  AddLimit(command, "--max-request-mib", "size of a request",
           capacity.request_mib, kMostRequestMib);
}

void AddLimitFlags(Command& command, server::Limits& limits) {
  constexpr server::Limits kWidest = server::Limits::Widest();
  AddLimit(command, "--max-decoded-mib",
           "size of a request or file once decoded", limits.decoded_mib);
  AddLimit(command, "--max-nesting", "depth of a glTF's JSON", limits.nesting);
  AddLimit(command, "--max-bodies", "bodies in a world", limits.bodies);
  AddLimit(command, "--max-colliders", "colliders in a world",
           limits.colliders);
  AddLimit(command, "--max-joints", "joints in a world", limits.joints);
  AddContactLimit(command, limits.contacts);
  AddLimit(command, "--max-triangles", "triangles in a shape", limits.triangles,
           kWidest.triangles);
  AddLimit(command, "--max-hull-points", "points of a hull", limits.hull_points,
           kWidest.hull_points);
  AddLimit(command, "--max-commands", "commands in a batch", limits.commands);
  AddLimit(command, "--max-queue-mib", "a world's batches for later ticks",
           limits.queue_mib);
  AddValue(command, "--max-history-seconds", "N",
           "a world's history (default: 10)",
           Count(limits.history_seconds, 0, kWidest.history_seconds));
}

// Last first, as CLI11 takes them. It would give `--token=` the next word as
// its value, so an empty value becomes a word of its own.
std::vector<std::string> WordsOf(std::span<char*> arguments) {
  std::vector<std::string> words;
  for (const std::string word : arguments.subspan(1)) {
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      words.insert(words.end(), {word.substr(0, word.size() - 1), ""});
    } else {
      words.push_back(word);
    }
  }
  std::ranges::reverse(words);
  return words;
}

// `operands` says what the command takes besides flags.
void RefuseExtras(const Command& command, const std::string& name,
                  const char* operands) {
  for (const std::string& word : command.remaining()) {
    if (word == "--") continue;
    throw CLI::ParseError(
        word.starts_with('-')
            ? absl::StrCat(server::Quote(word.substr(0, word.find('='))),
                           " is not a flag of ", name)
            : absl::StrCat(name, " takes ", operands),
        kUsageError);
  }
}

std::optional<int> Parse(Command& command, std::span<char*> arguments,
                         const char* operands) {
  try {
    command.parse(WordsOf(arguments));
    RefuseExtras(command, arguments[0], operands);
    return std::nullopt;
  } catch (const CLI::CallForHelp&) {
    std::fputs(command.help().c_str(), stdout);
    return 0;
  } catch (const CLI::ArgumentMismatch&) {
    // Any word counts as a value, so only the last flag can lack one.
    PrintProblem("%s needs a value", server::Quote(arguments.back()));
  } catch (const CLI::ParseError& error) {
    PrintProblem("%s", error.what());
  }
  absl::FPrintF(stderr, "Try '%s --help'.\n", command.get_name());
  return kUsageError;
}

}  // namespace

std::optional<int> ParseServeFlags(std::span<char*> arguments,
                                   ServeFlags& flags) {
  Command command(
      "serve",
      "Hosts worlds and serves them over gRPC, until SIGTERM or SIGINT.");
  AddPortFlags(command, flags);
  AddThreads(command, flags.threads);
  AddText(command, "--data-dir", "DIR", "keep durable worlds there",
          flags.data_folder);
  AddValue(command, "--shard", "N", "be shard N of a fleet",
           Count(flags.shard, 0, 9999));
  AddText(command, "--log-format", "FORMAT", "text or json (default: text)",
          flags.log_format);
  AddAccessFlags(command, flags);
  AddCapacityFlags(command, flags.capacity);
  AddLimitFlags(command, flags.limits);
  return Parse(command, arguments, "only flags");
}

std::optional<int> ParseSimulateFlags(std::span<char*> arguments,
                                      SimulateOptions& options) {
  constexpr int64_t kMostTicks = 1'000'000'000'000;
  Command command("simulate",
                  "Steps a scene, a snapshot or a recording as fast as "
                  "possible, with no server.");
  command
      .add_option("FILE", options.file,
                  "a .json, .gltf or .glb scene, a snapshot or a recording")
      ->required();
  AddValue(command, "--ticks", "N",
           "take N steps (default: 600, or a whole recording)",
           Count(options.ticks, 1, kMostTicks));
  AddValue(command, "--every", "K",
           "report after every K-th tick, not just the last",
           Count(options.every, 0, kMostTicks));
  AddThreads(command, options.threads);
  AddContactLimit(command, options.contacts);
  AddText(command, "--snapshot-out", "FILE", "write a snapshot at the end",
          options.snapshot_out);
  AddSwitch(command, "--json", "print each report as one line of protobuf JSON",
            options.json);
  AddSwitch(command, "--profile",
            "add each phase's time, and counts of the work", options.profile);
  AddSwitch(command, "--meshes-as-static",
            "load a glTF with no physics as static geometry",
            options.meshes_as_static);
  return Parse(command, arguments, "one FILE");
}

}  // namespace physd::program
