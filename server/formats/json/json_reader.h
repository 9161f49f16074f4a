#ifndef PHYSD_SERVER_FORMATS_JSON_JSON_READER_H_
#define PHYSD_SERVER_FORMATS_JSON_JSON_READER_H_

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "server/sim/context.h"

namespace physd::server {

// Reads protobuf JSON into an empty `message`, in one pass and with no tree in
// between. Unlike Protobuf's own parser it skips a byte order mark, ignores the
// case of names, refuses numbers that are not finite and keys that repeat, and
// nests no deeper than the message does. Errors give the field's path.
absl::Status ReadJson(std::string_view text, google::protobuf::Message& message,
                      const Context& context = {});

}  // namespace physd::server

#endif  // PHYSD_SERVER_FORMATS_JSON_JSON_READER_H_
