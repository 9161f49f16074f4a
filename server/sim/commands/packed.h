// Commands that hold one list of ids, and lists of numbers for them.
#ifndef PHYSD_SERVER_SIM_COMMANDS_PACKED_H_
#define PHYSD_SERVER_SIM_COMMANDS_PACKED_H_

#include <cstddef>
#include <string_view>

#include "absl/status/status.h"
#include "physd/errors.h"
#include "server/base/errors.h"

namespace physd::server {

// The list must be empty, or have `width` numbers for each of `count` ids.
template <typename List>
absl::Status CheckPacked(const char* field, const List& list, int width,
                         int count) {
  if (list.empty() || list.size() == int64_t{width} * count)
    return absl::OkStatus();
  return InvalidField(field, "needs none, or ", width, " for each of the ",
                      count, " ids, but has ", list.size());
}

// Says that an error of one entry's own message is about entry `index` of
// `field`.
inline absl::Status AtEntry(std::string_view field, int index,
                            const absl::Status& status) {
  return InField(field, index, WithoutField(status));
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_PACKED_H_
