#include "server/codec/wire_fields.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"

namespace physd::server {

namespace {

using WireFormat = google::protobuf::internal::WireFormatLite;

// A tag takes up to five bytes, and a length or a number up to ten.
constexpr size_t kLongestFieldHeader = 15;

}  // namespace

std::string FieldHeader(int number, size_t size) {
  std::array<uint8_t, kLongestFieldHeader> bytes;
  uint8_t* end = WireFormat::WriteTagToArray(
      number, WireFormat::WIRETYPE_LENGTH_DELIMITED, bytes.data());
  end =
      google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(size, end);
  return {bytes.data(), end};
}

void AppendField(int number, std::string_view payload, std::string& message) {
  message.append(FieldHeader(number, payload.size())).append(payload);
}

void AppendField(int number, const google::protobuf::MessageLite& payload,
                 std::string& message) {
  const size_t size = payload.ByteSizeLong();
  const size_t start = message.append(FieldHeader(number, size)).size();
  message.resize(start + size);
  payload.SerializeWithCachedSizesToArray(
      reinterpret_cast<uint8_t*>(message.data() + start));
}

std::optional<WireField> TakeField(std::string_view& rest) {
  google::protobuf::io::CodedInputStream input(
      reinterpret_cast<const uint8_t*>(rest.data()),
      static_cast<int>(std::min(rest.size(), kLongestFieldHeader)));
  const uint32_t tag = input.ReadTag();
  const bool has_length =
      WireFormat::GetTagWireType(tag) == WireFormat::WIRETYPE_LENGTH_DELIMITED;
  uint64_t length = 0;
  if (!(has_length ? input.ReadVarint64(&length)
                   : WireFormat::SkipField(&input, tag)))
    return std::nullopt;
  const auto start = static_cast<size_t>(input.CurrentPosition());
  if (length > rest.size() - start) return std::nullopt;
  WireField field = {WireFormat::GetTagFieldNumber(tag),
                     rest.substr(0, start + length)};
  if (has_length) field.payload = rest.substr(start, length);
  rest.remove_prefix(field.whole.size());
  return field;
}

}  // namespace physd::server
