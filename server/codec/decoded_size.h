// Two bytes on the wire can be a message of hundreds in memory, so input is
// measured before it is parsed.
#ifndef PHYSD_SERVER_CODEC_DECODED_SIZE_H_
#define PHYSD_SERVER_CODEC_DECODED_SIZE_H_

#include <string_view>

#include "absl/status/status.h"
#include "google/protobuf/descriptor.h"
#include "server/base/limits.h"

namespace physd::server {

// About what an empty message takes.
inline size_t DecodedSize(const google::protobuf::Descriptor& type) {
  return 32 + 10 * static_cast<size_t>(type.field_count());
}

// No byte on the wire comes to more than this.
inline constexpr size_t kMostDecodedPerByte = 256;

// It stops counting once it is past the limit. Bytes that are malformed are
// left to the parser.
size_t DecodedSize(std::string_view encoded,
                   const google::protobuf::Descriptor& type,
                   const Limits& limits);
// The error has no path.
absl::Status CheckDecodedSize(size_t bytes, const Limits& limits);

}  // namespace physd::server

#endif  // PHYSD_SERVER_CODEC_DECODED_SIZE_H_
