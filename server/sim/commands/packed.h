// Commands that hold one list of ids, and lists of numbers for them.
#ifndef PHYSD_SERVER_SIM_COMMANDS_PACKED_H_
#define PHYSD_SERVER_SIM_COMMANDS_PACKED_H_

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "physd/errors.h"
#include "server/base/errors.h"
#include "server/codec/vectors.h"
#include "server/sim/commands/edit.h"

namespace physd::server {

// The list must be empty, or have `width` numbers for each of `count` ids.
inline absl::Status CheckPacked(const char* field, int size, int width,
                                int count) {
  if (size == 0 || size == int64_t{width} * count) return absl::OkStatus();
  return InvalidField(field, "needs none, or ", width, " for each of the ",
                      count, " ids, but has ", size);
}

// Says that an error of one entry's own message is about entry `index` of
// `field`.
inline absl::Status AtEntry(std::string_view field, int index,
                            const absl::Status& status) {
  return InField(field, index, WithoutField(status));
}

// Entry `index` of a list with three numbers for each id, or four.
template <typename List>
void Unpack(const List& list, int index, v1::Vector3* to) {
  Write(Vector3{list[3 * index], list[3 * index + 1], list[3 * index + 2]}, to);
}
template <typename List>
void Unpack(const List& list, int index, v1::Quaternion* to) {
  Write(Quaternion{list[4 * index], list[4 * index + 1], list[4 * index + 2],
                   list[4 * index + 3]},
        to);
}

// A list of a packed command, and the field of the single command that it
// fills.
struct CommandList {
  const char* name;
  const char* field;
  // The numbers that it has, and that each id takes.
  int size;
  int width = 1;
};

// Plans a packed command as `count` single ones, which plan(index) plans. An
// error names the entry of the list at fault.
PlannedEdit PlanEach(int count, std::initializer_list<CommandList> lists,
                     const Overlay& overlay,
                     absl::FunctionRef<PlannedEdit(int)> plan);

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_PACKED_H_
