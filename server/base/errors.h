// An error's message starts with the path of the field at fault, as in
// "bodies[2].colliders[0].friction: must be ...". Each caller adds its part.
#ifndef PHYSD_SERVER_BASE_ERRORS_H_
#define PHYSD_SERVER_BASE_ERRORS_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

#define PHYSD_RETURN_IF_ERROR(expression) \
  if (absl::Status failure = (expression); !failure.ok()) return failure

namespace physd::server {

// `status` must start with a path within `field`. Each keeps OK as it is.
absl::Status InField(std::string_view field, const absl::Status& status);
absl::Status InField(std::string_view field, size_t index,
                     const absl::Status& status);

// For a `status` that has no path yet.
absl::Status AtField(std::string_view field, const absl::Status& status);

// Respells the path in an error from the engine as the API has it.
absl::Status FromEngine(const absl::Status& status);

// Makes users' text safe for a status or a log: quoted, escaped and short.
std::string Quote(std::string_view text);

absl::Status CheckRange(const char* field, double value, double least,
                        double most);

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_ERRORS_H_
