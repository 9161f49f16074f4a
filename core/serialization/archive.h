// Fields to and from bytes, in this machine's byte order.
#ifndef PHYSD_CORE_SERIALIZATION_ARCHIVE_H_
#define PHYSD_CORE_SERIALIZATION_ARCHIVE_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/math/bounds.h"
#include "core/math/linear.h"

namespace physd::internal {

// Calls `numbers` with the plain numbers of a value.
template <typename Value, typename Numbers>
void TakeApart(Value& value, Numbers& numbers) {
  using Plain = std::remove_const_t<Value>;
  if constexpr (std::is_same_v<Plain, Vec3>) {
    numbers.template Floats<3>(&value);
  } else if constexpr (std::is_same_v<Plain, Quat> ||
                       std::is_same_v<Plain, std::array<float, 4>>) {
    numbers.template Floats<4>(&value);
  } else if constexpr (std::is_same_v<Plain, Bounds>) {
    numbers(value.low, value.high);
  } else if constexpr (requires { value.x; }) {
    numbers(value.x, value.y, value.z);
  } else if constexpr (requires { value.begin(); }) {
    for (auto& item : value) numbers(item);
  } else {
    static_assert(sizeof(void*) == 8 || !std::is_same_v<Plain, size_t>,
                  "a size_t is not as wide on every platform");
    numbers.Number(value);
  }
}

class Writer {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (TakeApart(values, *this), ...);
  }

  template <size_t kCount>
  void Floats(const void* floats) {
    Append(floats, kCount * sizeof(float));
  }
  template <typename Value>
  void Number(const Value& value) {
    Append(&value, sizeof(value));
  }

  void Reserve(size_t size) { bytes_.resize(size); }
  std::string Finish() && {
    bytes_.resize(size_);
    return std::move(bytes_);
  }

 private:
  void Append(const void* data, size_t size) {
    if (size_ + size > bytes_.size()) bytes_.resize(2 * (size_ + size));
    std::memcpy(bytes_.data() + size_, data, size);
    size_ += size;
  }

  std::string bytes_;
  size_t size_ = 0;
};

// After a failure it reads nothing, so a caller need only check before it uses
// a value as an index.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (TakeApart(values, *this), ...);
  }

  template <size_t kCount>
  void Floats(void* floats) {
    std::array<float, kCount> read = {};
    Take(read.data(), sizeof(read));
    for (const float value : read) finite_ &= std::isfinite(value);
    std::memcpy(floats, read.data(), sizeof(read));
  }
  template <typename Value>
  void Number(Value& value) {
    Take(&value, sizeof(value));
    if constexpr (std::is_floating_point_v<Value>)
      finite_ &= std::isfinite(value);
  }
  void Number(bool& value) { value = Next<uint8_t>() != 0; }

  template <typename Value>
  Value Next() {
    Value value{};
    (*this)(value);
    return value;
  }
  // Of items that take at least four bytes each.
  uint32_t Count() {
    const auto count = Next<uint32_t>();
    return Require(count <= rest_.size() / 4) ? count : 0;
  }

  // Returns whether all has gone well so far.
  bool Require(bool holds) {
    if (!holds) rest_ = {};
    return ok_ &= holds;
  }
  bool ok() const { return ok_; }
  bool at_end() const { return rest_.empty(); }
  // Whether every number so far is.
  bool finite() const { return finite_; }

 private:
  void Take(void* data, size_t size) {
    if (size > rest_.size()) {
      Require(false);
      return;
    }
    std::memcpy(data, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  std::string_view rest_;
  bool ok_ = true;
  bool finite_ = true;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_SERIALIZATION_ARCHIVE_H_
