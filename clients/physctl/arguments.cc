#include "clients/physctl/arguments.h"

#include <getopt.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace physd::physctl {
namespace {

// getopt_long's code for flags[i] is this plus i, clear of any character.
constexpr int kFirstFlagCode = 256;
constexpr int kWordCode = 1;

// A bare number, or one with a unit, as in 250ms or 5m.
std::optional<double> ParseSeconds(const std::string& text) {
  if (double seconds = 0; absl::SimpleAtod(text, &seconds)) return seconds;
  if (absl::Duration duration; absl::ParseDuration(text, &duration))
    return absl::ToDoubleSeconds(duration);
  return std::nullopt;
}

absl::Status CheckValue(const Flag& flag, const std::string& value) {
  uint64_t count = 0;
  if (flag.kind == Flag::kCount &&
      !(absl::SimpleAtoi(value, &count) && count >= 1)) {
    return absl::InvalidArgumentError(
        absl::StrCat("--", flag.name, " must be a whole number above 0"));
  }
  double number = 0;
  if (flag.kind == Flag::kNumber &&
      !(absl::SimpleAtod(value, &number) && number >= 0 && number <= 1e9)) {
    return absl::InvalidArgumentError(
        absl::StrCat("--", flag.name, " must be a number, at least 0"));
  }
  const double seconds = ParseSeconds(value).value_or(0);
  if (flag.kind == Flag::kSeconds && !(seconds > 0 && seconds <= 1e9)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "--", flag.name, " must be a time above 0, such as 2.5, 30s or 5m"));
  }
  return absl::OkStatus();
}

absl::Status Misuse(std::span<const Flag> flags, const char* last_argument) {
  if (optopt >= kFirstFlagCode) {
    const Flag& flag = flags[optopt - kFirstFlagCode];
    return absl::InvalidArgumentError(absl::StrCat(
        "--", flag.name,
        flag.kind == Flag::kSwitch ? " takes no value" : " needs a value"));
  }
  const std::string name =
      optopt == 0 ? last_argument : std::string{'-', static_cast<char>(optopt)};
  return absl::InvalidArgumentError("unknown flag " + name);
}

}  // namespace

absl::StatusOr<Arguments> Arguments::Parse(int argc, char** argv,
                                           std::span<const Flag> flags) {
  std::vector<option> options;
  for (const Flag& flag : flags) {
    options.push_back(
        {flag.name,
         flag.kind == Flag::kSwitch ? no_argument : required_argument, nullptr,
         kFirstFlagCode + static_cast<int>(options.size())});
  }
  options.push_back({});

  Arguments arguments;
  opterr = 0;
  for (int code = 0;
       (code = getopt_long(argc, argv, "-h", options.data(), nullptr)) != -1;) {
    if (code == '?') return Misuse(flags, argv[optind - 1]);
    const std::string value = optarg != nullptr ? optarg : "";
    if (code == kWordCode) {
      arguments.words_.push_back(value);
    } else if (code == 'h') {
      arguments.flags_["help"];
    } else {
      const Flag& flag = flags[code - kFirstFlagCode];
      if (absl::Status status = CheckValue(flag, value); !status.ok()) {
        return status;
      }
      arguments.flags_[flag.name] = value;
    }
  }
  arguments.words_.insert(arguments.words_.end(), argv + optind, argv + argc);
  return arguments;
}

std::string Arguments::Text(const std::string& flag,
                            const std::string& fallback) const {
  return Has(flag) ? flags_.at(flag) : fallback;
}

uint64_t Arguments::Count(const std::string& flag, uint64_t fallback) const {
  uint64_t count = 0;
  return absl::SimpleAtoi(Text(flag, ""), &count) ? count : fallback;
}

double Arguments::Number(const std::string& flag, double fallback) const {
  double number = 0;
  return absl::SimpleAtod(Text(flag, ""), &number) ? number : fallback;
}

std::optional<double> Arguments::Seconds(const std::string& flag) const {
  return ParseSeconds(Text(flag, ""));
}

}  // namespace physd::physctl
