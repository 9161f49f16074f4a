#ifndef PHYSD_CORE_BASE_BOUNDED_VECTOR_H_
#define PHYSD_CORE_BASE_BOUNDED_VECTOR_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "core/base/assert.h"

namespace physd::internal {

// A list that holds its items in itself. Making, clearing and copying one touch
// only the items in use, so a generous capacity costs no time.
template <typename Item, size_t kCapacity>
class BoundedVector {
 public:
  // Defaulting this would let `= {}` fill the whole storage with zeros.
  BoundedVector() {}  // NOLINT(modernize-use-equals-default)
  BoundedVector(const BoundedVector& other) { *this = other; }
  BoundedVector& operator=(const BoundedVector& other) {
    if (this == &other) return *this;
    size_ = other.size_;
    for (size_t i = 0; i < size_; ++i) items_[i] = other.items_[i];
    return *this;
  }
  ~BoundedVector() = default;

  static constexpr size_t capacity() { return kCapacity; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Item* data() { return items_.data(); }
  const Item* data() const { return items_.data(); }
  Item* begin() { return data(); }
  const Item* begin() const { return data(); }
  Item* end() { return data() + size_; }
  const Item* end() const { return data() + size_; }
  Item& operator[](size_t index) { return items_[index]; }
  const Item& operator[](size_t index) const { return items_[index]; }
  const Item& front() const { return items_[0]; }
  const Item& back() const { return items_[size_ - 1]; }

  void clear() { size_ = 0; }
  // Items that this adds hold whatever was there before.
  void resize(size_t size) {
    PHYSD_ASSERT(size <= kCapacity);
    size_ = size;
  }
  void push_back(const Item& item) {
    PHYSD_ASSERT(size_ < kCapacity);
    items_[size_++] = item;
  }
  void pop_back() { --size_; }
  // Keeps the order of the rest, and returns how many went.
  template <typename Predicate>
  size_t EraseIf(Predicate predicate) {
    const size_t before = size_;
    size_ = std::remove_if(begin(), end(), predicate) - begin();
    return before - size_;
  }

 private:
  uint32_t size_ = 0;
  std::array<Item, kCapacity> items_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_BOUNDED_VECTOR_H_
