#ifndef PHYSD_CLIENTS_PHYSCTL_ARGUMENTS_H_
#define PHYSD_CLIENTS_PHYSCTL_ARGUMENTS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace physd::physctl {

struct Flag {
  enum Kind { kSwitch, kText, kCount, kNumber, kSeconds };

  const char* name;
  Kind kind;
  // What --help calls its value.
  const char* value;
  const char* help;
};

// A command line whose flags are all known and whose values are all in range.
class Arguments {
 public:
  // Flags may come before, between or after the words.
  static absl::StatusOr<Arguments> Parse(int argc, char** argv,
                                         std::span<const Flag> flags);

  const std::vector<std::string>& words() const { return words_; }
  const std::map<std::string, std::string>& flags() const { return flags_; }

  bool Has(const std::string& flag) const { return flags_.contains(flag); }
  std::string Text(const std::string& flag, const std::string& fallback) const;
  uint64_t Count(const std::string& flag, uint64_t fallback) const;
  double Number(const std::string& flag, double fallback) const;
  std::optional<double> Seconds(const std::string& flag) const;

 private:
  std::vector<std::string> words_;
  std::map<std::string, std::string> flags_;
};

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_ARGUMENTS_H_
