#include "server/sim/stored_bytes.h"

#include <mutex>
#include <span>

#include "server/codec/wire_fields.h"

namespace physd::server {

namespace {

std::string_view HeightBytesOf(const Shape& shape) {
  const std::span<const float> heights = shape.heights();
  return {reinterpret_cast<const char*>(heights.data()), heights.size_bytes()};
}

}  // namespace

bool StoredBytes::Equals(std::string_view bytes) const {
  const std::shared_lock lock(mutex_);
  return bytes.starts_with(head_) &&
         bytes.substr(head_.size()) == HeightBytesOf(tail_);
}

void StoredBytes::AppendTo(std::string& bytes) const {
  const std::shared_lock lock(mutex_);
  bytes.append(head_).append(HeightBytesOf(tail_));
}

// A map's entry is a message of its key and its value.
void StoredBytes::AppendAsMapEntry(int number, std::string_view key,
                                   std::string& message) const {
  std::string start;
  AppendField(1, key, start);
  start += FieldHeader(2, size_);
  AppendTo(
      message.append(FieldHeader(number, start.size() + size_)).append(start));
}

void StoredBytes::ParseInto(google::protobuf::MessageLite& message) const {
  const std::shared_lock lock(mutex_);
  if (tail_) {
    message.ParseFromString(std::string(head_).append(HeightBytesOf(tail_)));
  } else {
    message.ParseFromString(head_);
  }
}

// Protobuf writes fields in the order of their numbers, and a list of floats as
// it lies in memory, so the heights come last.
void StoredBytes::LeaveHeightsTo(const Shape& shape) const {
  const std::string_view tail = HeightBytesOf(shape);
  if (tail.empty()) return;
  const std::lock_guard lock(mutex_);
  if (tail_ || !head_.ends_with(tail)) return;
  head_.resize(head_.size() - tail.size());
  head_.shrink_to_fit();
  tail_ = shape;
}

}  // namespace physd::server
