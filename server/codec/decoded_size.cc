#include "server/codec/decoded_size.h"

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"

namespace physd::server {

namespace {

using Wire = google::protobuf::internal::WireFormatLite;

constexpr size_t kBytesPerScalar = 16;
constexpr size_t kBytesPerUnknownByte = 64;

// The API's messages do not contain themselves, so this does not go deep.
void Measure(google::protobuf::io::CodedInputStream& input,
             const google::protobuf::Descriptor& type, size_t most,
             size_t& bytes) {
  bytes += DecodedSize(type);
  for (uint32_t tag = 0; bytes <= most && (tag = input.ReadTag()) != 0;) {
    const auto* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Wire::WireType wire_type = Wire::GetTagWireType(tag);
    if (field != nullptr && field->message_type() != nullptr &&
        wire_type == Wire::WIRETYPE_LENGTH_DELIMITED) {
      const auto outer = input.ReadLengthAndPushLimit();
      Measure(input, *field->message_type(), most, bytes);
      input.PopLimit(outer);
      continue;
    }
    const int start = input.CurrentPosition();
    const bool whole = Wire::SkipField(&input, tag);
    const size_t growth =
        field == nullptr || wire_type == Wire::WIRETYPE_START_GROUP
            ? kBytesPerUnknownByte
        : field->is_packable() ? 4
                               : 1;
    bytes += kBytesPerScalar + growth * (input.CurrentPosition() - start);
    if (!whole) return;
  }
}

}  // namespace

absl::Status CheckDecodedSize(size_t bytes, const Limits& limits) {
  return CheckMebibytes("once decoded, it", bytes, limits.decoded_mib,
                        "decoded-mib");
}

size_t DecodedSize(std::string_view encoded,
                   const google::protobuf::Descriptor& type,
                   const Limits& limits) {
  google::protobuf::io::CodedInputStream input(
      reinterpret_cast<const uint8_t*>(encoded.data()),
      static_cast<int>(encoded.size()));
  size_t bytes = 0;
  Measure(input, type, static_cast<size_t>(limits.decoded_mib) << 20, bytes);
  return bytes;
}

}  // namespace physd::server
