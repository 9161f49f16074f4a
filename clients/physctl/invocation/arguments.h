#ifndef PHYSD_CLIENTS_PHYSCTL_INVOCATION_ARGUMENTS_H_
#define PHYSD_CLIENTS_PHYSCTL_INVOCATION_ARGUMENTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace physd::physctl {

// What follows a command's name. Each value has been checked against its flag.
struct Arguments {
  bool Has(const std::string& flag) const { return flags.contains(flag); }
  std::string Text(const std::string& flag, const std::string& fallback) const;
  uint64_t Count(const std::string& flag, uint64_t fallback) const;
  double Number(const std::string& flag, double fallback) const;
  std::optional<double> Seconds(const std::string& flag) const;
  std::vector<std::string> List(const std::string& flag) const;

  std::vector<std::string> words;
  // By name, without the dashes. A switch has an empty value.
  std::map<std::string, std::string> flags;
  // Every value of the flags that may be repeated.
  std::map<std::string, std::vector<std::string>> lists;
};

// Reads a bare number, or one with a unit, as in 250ms or 5m.
std::optional<double> ParseSeconds(const std::string& text);

// The error for a mistake in the command line, which has its own exit status.
absl::Status Misuse(const std::string& message);
bool IsMisuse(const absl::Status& status);

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_INVOCATION_ARGUMENTS_H_
