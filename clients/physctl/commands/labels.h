// Labels as they are typed and shown.
#ifndef PHYSD_CLIENTS_PHYSCTL_COMMANDS_LABELS_H_
#define PHYSD_CLIENTS_PHYSCTL_COMMANDS_LABELS_H_

#include <span>
#include <string>

#include "absl/strings/str_join.h"
#include "clients/physctl/invocation/arguments.h"
#include "physd/client.h"

namespace physd::physctl {

// Each word is KEY=VALUE. Only a filter may be a KEY alone.
inline absl::StatusOr<Labels> ParseLabels(std::span<const std::string> words,
                                          bool is_filter = false) {
  Labels labels;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    const bool has_value = equals != std::string::npos;
    if (!has_value && !is_filter)
      return Misuse("the label " + word + " is not KEY=VALUE");
    labels[word.substr(0, equals)] = has_value ? word.substr(equals + 1) : "";
  }
  return labels;
}

// In order of key.
inline std::string DescribeLabels(const v1::World& world) {
  if (world.labels().empty()) return "none";
  return absl::StrJoin(Labels(world.labels().begin(), world.labels().end()),
                       " ", absl::PairFormatter("="));
}

}  // namespace physd::physctl

#endif  // PHYSD_CLIENTS_PHYSCTL_COMMANDS_LABELS_H_
