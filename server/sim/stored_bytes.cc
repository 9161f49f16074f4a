#include "server/sim/stored_bytes.h"

#include <mutex>
#include <span>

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
