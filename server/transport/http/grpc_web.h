// The framing of gRPC-Web: github.com/grpc/grpc, doc/PROTOCOL-WEB.md.
#ifndef PHYSD_SERVER_TRANSPORT_HTTP_GRPC_WEB_H_
#define PHYSD_SERVER_TRANSPORT_HTTP_GRPC_WEB_H_

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace physd::http {

enum class Encoding { kBinary, kText };

// Nothing if it is not a type of gRPC-Web with protobuf.
std::optional<Encoding> EncodingOf(std::string_view content_type);
const char* ContentTypeOf(Encoding encoding);

// The value of a grpc-timeout header, such as "200m". Nothing if it is not one.
std::optional<std::chrono::nanoseconds> ParseTimeout(std::string_view text);

// The one message of a request's body.
absl::StatusOr<std::string> Unframe(std::string body, Encoding encoding);

std::string FrameMessage(std::string_view message, Encoding encoding);
std::string FrameStatus(const absl::Status& status, Encoding encoding);

}  // namespace physd::http

#endif  // PHYSD_SERVER_TRANSPORT_HTTP_GRPC_WEB_H_
