// An error that is about a field carries the field's path twice: at the start
// of its message, as in "colliders[1].friction: must be ...", and as a payload,
// so that no program needs to parse the message. Each of these functions keeps
// the code and any other payloads, and keeps OK as it is.
#ifndef PHYSD_ERRORS_H_
#define PHYSD_ERRORS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace physd {

// The path, or an empty string if the error is about no field.
std::string FieldOf(const absl::Status& status);
// The error without its path.
absl::Status WithoutField(const absl::Status& status);

// Says that `status` is about `field`. Words that are not a path, such as "the
// request", only go into the message.
absl::Status AtField(std::string_view field, const absl::Status& status);

// Says that the field of `status` lies within `field`, or within that entry of
// it. An error that has no field yet is then about `field` itself.
absl::Status InField(std::string_view field, const absl::Status& status);
absl::Status InField(std::string_view field, size_t index,
                     const absl::Status& status);

}  // namespace physd

#endif  // PHYSD_ERRORS_H_
