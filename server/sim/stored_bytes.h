#ifndef PHYSD_SERVER_SIM_STORED_BYTES_H_
#define PHYSD_SERVER_SIM_STORED_BYTES_H_

#include <cstddef>
#include <cstdint>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>

#include "google/protobuf/message_lite.h"
#include "physd/shape.h"

namespace physd::server {

// A serialised message, or a part of one, that never changes. The samples of a
// height field would be most of its cost, so they can be left to the built
// shape, which holds them too. Thread-safe.
class StoredBytes {
 public:
  explicit StoredBytes(std::string bytes)
      : size_(bytes.size()), bytes_(std::move(bytes)) {}
  // The v1::Shape of a height field.
  explicit StoredBytes(const Shape& field);

  size_t size() const { return size_; }
  // No other in the process has it.
  uint64_t key() const { return key_; }
  bool Equals(std::string_view bytes) const;
  void AppendTo(std::string& bytes) const;
  // As the value of `key` in the map that is field `number` of `message`.
  void AppendAsMapEntry(int number, std::string_view key,
                        std::string& message) const;
  void ParseInto(google::protobuf::MessageLite& message) const;

  // If the shape is a height field and these are its bytes, it is kept in their
  // place.
  void LeaveHeightsTo(const Shape& shape) const;

 private:
  static uint64_t NewKey();

  const uint64_t key_ = NewKey();
  size_t size_;
  mutable std::shared_mutex mutex_;
  // One of these is empty.
  mutable std::string bytes_;
  mutable Shape field_;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_STORED_BYTES_H_
