// The protobuf JSON mapping of single values.
#ifndef PHYSD_SERVER_FORMATS_JSON_JSON_SCALARS_H_
#define PHYSD_SERVER_FORMATS_JSON_JSON_SCALARS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "google/protobuf/message.h"

namespace physd::server {

using JsonScalar =
    std::variant<bool, int64_t, uint64_t, double, std::string_view>;

// Sets `field`, or appends to it if it is repeated. The error has no path.
absl::Status StoreScalar(const JsonScalar& value,
                         const google::protobuf::FieldDescriptor& field,
                         google::protobuf::Message& message);

// What one value of `field` looks like in JSON, such as "a number".
const char* ExpectedJson(const google::protobuf::FieldDescriptor& field);

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_JSON_JSON_SCALARS_H_
