#include "server/transport/http/grpc_web.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "server/base/error_details.h"

namespace physd::http {

namespace {

// A byte of flags, and four of length.
constexpr size_t kHeaderBytes = 5;
constexpr char kPlainFlags = 0;
constexpr char kTrailerFlags = '\x80';

std::string Frame(char flags, std::string_view payload, Encoding encoding) {
  std::string frame(1, flags);
  for (int shift = 24; shift >= 0; shift -= 8)
    frame += static_cast<char>(payload.size() >> shift);
  frame += payload;
  return encoding == Encoding::kText ? absl::Base64Escape(frame) : frame;
}

// A client may encode its body in pieces, each with its own padding. The bytes
// take the place of the text.
bool DecodeBase64Pieces(std::string& body) {
  // Whole groups of four characters, once line breaks have gone.
  constexpr size_t kLongestPiece = size_t{64} << 10;
  std::erase_if(body, absl::ascii_isspace);
  size_t decoded = 0;
  std::string bytes;
  for (absl::string_view rest = body; !rest.empty();) {
    absl::string_view piece = rest.substr(0, kLongestPiece);
    piece = piece.substr(0, piece.find_first_not_of('=', piece.find('=')));
    if (!absl::Base64Unescape(piece, &bytes)) return false;
    rest.remove_prefix(piece.size());
    decoded += bytes.copy(&body[decoded], bytes.size());
  }
  body.resize(decoded);
  return true;
}

}  // namespace

std::optional<Encoding> EncodingOf(std::string_view content_type) {
  std::string type(content_type.substr(0, content_type.find(';')));
  absl::AsciiStrToLower(&type);
  absl::StripAsciiWhitespace(&type);
  for (const Encoding encoding : {Encoding::kBinary, Encoding::kText}) {
    if (type == ContentTypeOf(encoding) ||
        type + "+proto" == ContentTypeOf(encoding))
      return encoding;
  }
  return std::nullopt;
}

const char* ContentTypeOf(Encoding encoding) {
  return encoding == Encoding::kText ? "application/grpc-web-text+proto"
                                     : "application/grpc-web+proto";
}

std::optional<std::chrono::nanoseconds> ParseTimeout(std::string_view text) {
  constexpr std::string_view kUnits = "HMSmun";
  constexpr int64_t kNanoseconds[] = {
      3'600'000'000'000, 60'000'000'000, 1'000'000'000, 1'000'000, 1000, 1};
  // About 30 years, which can be added to any clock's time.
  constexpr int64_t kLongest = 1'000'000'000'000'000'000;
  uint64_t count = 0;
  const size_t unit = kUnits.find(text.empty() ? ' ' : text.back());
  if (unit == std::string_view::npos ||
      !absl::SimpleAtoi(absl::string_view(text.data(), text.size() - 1),
                        &count))
    return std::nullopt;
  return std::chrono::nanoseconds(
      std::min<uint64_t>(count, kLongest / kNanoseconds[unit]) *
      kNanoseconds[unit]);
}

absl::StatusOr<std::string> Unframe(std::string body, Encoding encoding) {
  if (encoding == Encoding::kText && !DecodeBase64Pieces(body))
    return absl::InvalidArgumentError("the body is not base64");
  if (body.size() < kHeaderBytes)
    return absl::InvalidArgumentError("the body holds no message");
  if (body[0] != kPlainFlags)
    return absl::UnimplementedError("the message must not be compressed");
  size_t size = 0;
  for (size_t i = 1; i < kHeaderBytes; ++i)
    size = size << 8 | static_cast<uint8_t>(body[i]);
  body.erase(0, kHeaderBytes);
  if (size == body.size()) return body;
  return absl::InvalidArgumentError(
      absl::StrCat("the body must be one message, of ", size,
                   " bytes by its header, but has ", body.size()));
}

std::string FrameMessage(std::string_view message, Encoding encoding) {
  return Frame(kPlainFlags, message, encoding);
}

std::string FrameStatus(const absl::Status& status, Encoding encoding) {
  std::string trailers =
      absl::StrCat("grpc-status:", status.raw_code(), "\r\ngrpc-message:");
  for (const char c : status.message()) {
    if (absl::ascii_isprint(c) && c != '%') {
      trailers += c;
    } else {
      absl::StrAppend(&trailers, "%",
                      absl::Hex(static_cast<uint8_t>(c), absl::kZeroPad2));
    }
  }
  const std::string details =
      server::StatusDetails(status, std::string(status.message()));
  if (!details.empty())
    absl::StrAppend(
        &trailers, "\r\ngrpc-status-details-bin:", absl::Base64Escape(details));
  return Frame(kTrailerFlags, trailers + "\r\n", encoding);
}

}  // namespace physd::http
