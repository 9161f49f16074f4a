#ifndef PHYSD_CORE_BASE_KIND_BATCHES_H_
#define PHYSD_CORE_BASE_KIND_BATCHES_H_

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace physd::internal {

// Holds some items, each of one of 64 kinds, and visits them kind by kind.
template <typename Item, size_t kCapacity>
class KindBatches {
 public:
  static constexpr size_t kSize = kCapacity;

  size_t room() const { return kCapacity - size_; }

  void Add(Item item, int kind) {
    items_[size_] = item;
    next_[size_] = (kinds_ >> kind & 1) != 0 ? first_[kind] : kCapacity;
    first_[kind] = size_++;
    kinds_ |= uint64_t{1} << kind;
  }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (uint64_t kinds = kinds_; kinds != 0; kinds &= kinds - 1) {
      for (size_t i = first_[std::countr_zero(kinds)]; i < kCapacity;
           i = next_[i])
        visit(items_[i]);
    }
  }

 private:
  size_t size_ = 0;
  // A bit for each kind that has items. Those of a kind are a linked list.
  uint64_t kinds_ = 0;
  std::array<uint16_t, 64> first_;
  std::array<uint16_t, kCapacity> next_;
  std::array<Item, kCapacity> items_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_KIND_BATCHES_H_
