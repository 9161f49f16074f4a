// Protobuf's fields as bytes. Its own parser and writer copy each field, and
// stop at 2 GiB in all, which a stored world may pass.
#ifndef PHYSD_SERVER_CODEC_WIRE_FIELDS_H_
#define PHYSD_SERVER_CODEC_WIRE_FIELDS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "google/protobuf/message_lite.h"

namespace physd::server {

// What goes before a field of `size` bytes that is a string or a message.
std::string FieldHeader(int number, size_t size);
void AppendField(int number, std::string_view payload, std::string& message);
void AppendField(int number, const google::protobuf::MessageLite& payload,
                 std::string& message);

struct WireField {
  int number = 0;
  // With its header.
  std::string_view whole;
  // Present for a string or a message.
  std::optional<std::string_view> payload;
};

// Takes the first field off `rest`. Gives nothing if it is malformed or cut.
std::optional<WireField> TakeField(std::string_view& rest);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_WIRE_FIELDS_H_
