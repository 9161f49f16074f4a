// An error has the path of the field at fault, as physd/errors.h says, such as
// "bodies[2].colliders[0].friction". Each caller adds its part.
#ifndef PHYSD_SERVER_BASE_ERRORS_H_
#define PHYSD_SERVER_BASE_ERRORS_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "physd/errors.h"

#define PHYSD_RETURN_IF_ERROR(expression) \
  if (absl::Status failure = (expression); !failure.ok()) return failure

namespace physd::server {

using physd::AtField;
using physd::FieldOf;
using physd::InField;

// INVALID_ARGUMENT for `field`. `problem` is joined as by absl::StrCat.
template <typename... Parts>
absl::Status InvalidField(std::string_view field, const Parts&... problem) {
  return AtField(field, absl::InvalidArgumentError(absl::StrCat(problem...)));
}

// Whether the error is about `field`, or about a field within it.
bool IsInField(const absl::Status& status, std::string_view field);
// Undoes InField, for a struct of the engine whose fields the API has directly
// in its message. Any other error is kept as it is.
absl::Status OutOfField(std::string_view field, const absl::Status& status);

// Makes users' text safe for a status or a log: quoted, escaped and short.
std::string Quote(std::string_view text);

absl::Status CheckRange(const char* field, double value, double least,
                        double most);

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_ERRORS_H_
