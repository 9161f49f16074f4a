#include "server/program/flags.h"

#include <getopt.h>

#include <algorithm>
#include <cstdio>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/scene/errors.h"

namespace physd::program {
namespace {

void PrintHelp(const Usage& usage) {
  absl::PrintF("Usage: physd %s %s%s[FLAGS]\n\n%s\n\nFlags:\n", usage.command,
               usage.operand, *usage.operand != 0 ? " " : "", usage.summary);
  for (const Flag& flag : usage.flags) {
    absl::PrintF("  --%-20s%s\n",
                 absl::StrCat(flag.name, *flag.placeholder != 0 ? "=" : "",
                              flag.placeholder),
                 flag.help);
  }
}

int Refuse(const Usage& usage, const std::string& problem) {
  absl::FPrintF(stderr, "physd: %s\nTry 'physd %s --help'.\n", problem,
                usage.command);
  return kUsageError;
}

// Returns what is wrong with the value, if anything.
std::string SetFlag(const Flag& flag, const char* value) {
  if (bool* const* on = std::get_if<bool*>(&flag.target)) {
    **on = true;
  } else if (std::string* const* text =
                 std::get_if<std::string*>(&flag.target)) {
    **text = value;
  } else if (const auto& [count, least, most] =
                 std::get<CountFlag>(flag.target);
             !absl::SimpleAtoi(value, count) || *count < least ||
             *count > most) {
    return absl::StrCat("--", flag.name, " must be a whole number from ", least,
                        " to ", most, ", but is ", scene::Quote(value));
  }
  return "";
}

}  // namespace

std::optional<int> ParseFlags(const Usage& usage, std::span<char*> arguments,
                              std::string* operand) {
  std::vector<option> options;
  for (const Flag& flag : usage.flags) {
    options.push_back(
        {flag.name, *flag.placeholder != 0 ? required_argument : no_argument});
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
    const std::string word = scene::Quote(arguments[optind - 1]);
    const std::string problem =
        code == 0     ? SetFlag(usage.flags[index], optarg)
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
  threads =
      std::clamp<int64_t>(std::thread::hardware_concurrency(), 1, kMostThreads);
  return {"threads", "T", "step on T threads (default: one for each processor)",
          CountFlag{&threads, 1, kMostThreads}};
}

}  // namespace physd::program
