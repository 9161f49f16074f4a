#include "server/program/flags.h"

#include <getopt.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "server/base/errors.h"
#include "server/program/machine.h"
#include "server/program/problems.h"

namespace physd::program {
namespace {

void PrintHelp(const Usage& usage) {
  absl::PrintF("Usage: physd %s %s%s[FLAGS]\n\n%s\n\nFlags:\n", usage.command,
               usage.operand, *usage.operand != 0 ? " " : "", usage.summary);
  for (const Flag& flag : usage.flags) {
    absl::PrintF("  --%-24s%s\n",
                 absl::StrCat(flag.name, *flag.placeholder != 0 ? "=" : "",
                              flag.placeholder),
                 flag.help);
  }
  absl::PrintF(
      "\nEach can also come from a variable: --threads from PHYSD_THREADS.\n");
}

int Refuse(const Usage& usage, const std::string& problem) {
  PrintProblem("%s", problem);
  absl::FPrintF(stderr, "Try 'physd %s --help'.\n", usage.command);
  return kUsageError;
}

// Returns what is wrong with the value, if anything. A switch has none on the
// command line.
std::string SetFlag(const Flag& flag, const std::string& source,
                    const char* value) {
  if (bool* const* on = std::get_if<bool*>(&flag.target)) {
    if (!absl::SimpleAtob(value == nullptr ? "true" : value, *on))
      return source + " must be true or false";
  } else if (std::string* const* text =
                 std::get_if<std::string*>(&flag.target)) {
    if (*value == 0) return source + " needs a value";
    **text = value;
  } else if (const auto& [count, least, most] =
                 std::get<CountFlag>(flag.target);
             !absl::SimpleAtoi(value, count) || *count < least ||
             *count > most) {
    return absl::StrCat(source, " must be a whole number from ", least, " to ",
                        most, ", but is ", server::Quote(value));
  }
  return "";
}

std::string SetFromEnvironment(const Flag& flag) {
  const std::string variable =
      "PHYSD_" +
      absl::AsciiStrToUpper(absl::StrReplaceAll(flag.name, {{"-", "_"}}));
  const char* value = std::getenv(variable.c_str());
  return value == nullptr || *value == 0 ? "" : SetFlag(flag, variable, value);
}

}  // namespace

std::optional<int> ParseFlags(const Usage& usage, std::span<char*> arguments,
                              std::string* operand) {
  std::vector<option> options;
  for (const Flag& flag : usage.flags) {
    options.push_back(
        {flag.name, *flag.placeholder != 0 ? required_argument : no_argument});
    if (const std::string problem = SetFromEnvironment(flag); !problem.empty())
      return Refuse(usage, problem);
  }
  options.push_back({"help", no_argument, nullptr, 'h'});
  options.push_back({});
  const int count = static_cast<int>(arguments.size());
  int index = 0;
  for (int code = 0; (code = getopt_long(count, arguments.data(), ":h",
                                         options.data(), &index)) != -1;) {
    if (code == 'h') {
      PrintHelp(usage);
      return 0;
    }
    // Its value may be a token.
    const std::string_view typed = arguments[optind - 1];
    const std::string word = server::Quote(typed.substr(0, typed.find('=')));
    const std::string problem =
        code == 0     ? SetFlag(usage.flags[index],
                                absl::StrCat("--", usage.flags[index].name), optarg)
        : code == ':' ? word + " needs a value"
                      : word + " is not a flag of " + usage.command;
    if (!problem.empty()) return Refuse(usage, problem);
  }
  if (count - optind != (operand == nullptr ? 0 : 1)) {
    return Refuse(usage,
                  absl::StrCat(usage.command, " takes ",
                               operand == nullptr ? "only flags" : "one ",
                               usage.operand));
  }
  if (operand != nullptr) *operand = arguments[optind];
  return std::nullopt;
}

Flag ThreadsFlag(int64_t& threads) {
  constexpr int64_t kMostThreads = 256;
  threads = std::min(UsableProcessors(), kMostThreads);
  return {"threads", "T",
          "step on T threads (default: one for each processor of its quota)",
          CountFlag{&threads, 1, kMostThreads}};
}

Flag LimitFlag(const char* name, const char* what, int64_t& limit,
               int64_t most) {
  return {name, "N", absl::StrCat(what, " (default: ", limit, ")"),
          CountFlag{&limit, 1, most}};
}

Flag ContactsFlag(int64_t& contacts) {
  return LimitFlag("max-contacts",
                   "pairs of colliders near each other in a world", contacts);
}

}  // namespace physd::program
