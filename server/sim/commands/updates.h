#ifndef PHYSD_SERVER_SIM_COMMANDS_UPDATES_H_
#define PHYSD_SERVER_SIM_COMMANDS_UPDATES_H_

#include <utility>

#include "server/codec/collider.h"
#include "server/codec/joint.h"
#include "server/codec/settings.h"
#include "server/sim/commands/edit.h"
#include "server/sim/components/component.h"

namespace physd::server {

// Reads `message` over `value`, once the fields in `mask` are back at their
// `defaults`. For that it writes `value` as a message, and clears them there.
// ClearFields must accept the mask.
template <typename Message, typename Value>
absl::Status ReadUpdate(const Message& message, const FieldMask& mask,
                        Value defaults, Value& value) {
  if (!mask.paths().empty()) {
    Message kept;
    Write(value, &kept);
    PHYSD_RETURN_IF_ERROR(ClearFields(mask, kept));
    PHYSD_RETURN_IF_ERROR(ReadInto(kept, defaults));
    value = std::move(defaults);
  }
  return ReadInto(message, value);
}

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_COMMANDS_UPDATES_H_
