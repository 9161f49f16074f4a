#include "clients/physctl/invocation/arguments.h"

#include "absl/strings/cord.h"
#include "absl/strings/numbers.h"
#include "absl/time/time.h"

namespace physd::physctl {
namespace {

constexpr char kMisusePayload[] = "physctl/misuse";

}  // namespace

std::string Arguments::Text(const std::string& flag,
                            const std::string& fallback) const {
  return Has(flag) ? flags.at(flag) : fallback;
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

std::vector<std::string> Arguments::List(const std::string& flag) const {
  return lists.contains(flag) ? lists.at(flag) : std::vector<std::string>();
}

std::optional<double> ParseSeconds(const std::string& text) {
  if (double seconds = 0; absl::SimpleAtod(text, &seconds)) return seconds;
  if (absl::Duration duration; absl::ParseDuration(text, &duration))
    return absl::ToDoubleSeconds(duration);
  return std::nullopt;
}

absl::Status Misuse(const std::string& message) {
  absl::Status status = absl::InvalidArgumentError(message);
  status.SetPayload(kMisusePayload, absl::Cord());
  return status;
}

bool IsMisuse(const absl::Status& status) {
  return status.GetPayload(kMisusePayload).has_value();
}

}  // namespace physd::physctl
