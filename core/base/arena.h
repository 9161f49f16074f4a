// Scratch space that lasts for one part of a step, in memory that another part
// needs only later. A world then pays for the larger part, not for both.
#ifndef PHYSD_CORE_BASE_ARENA_H_
#define PHYSD_CORE_BASE_ARENA_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/base/line_buffer.h"
#include "core/base/paged_lines.h"

namespace physd::internal {

class Arena {
 public:
  // Borrows the front piece of `lender` until Close, grown to what the last
  // loan took. What does not fit there takes the place of the lender's pages.
  void Open(PagedLines& lender);
  // Ends the life of all that was allocated.
  void Close();

  // The items have no values yet. Threads may call it at once.
  template <typename Item>
  std::span<Item> Allocate(size_t count) {
    static_assert(std::is_trivially_copyable_v<Item> &&
                  alignof(Item) <= alignof(CacheLine));
    const size_t lines =
        (count * sizeof(Item) + sizeof(CacheLine) - 1) / sizeof(CacheLine);
    return {reinterpret_cast<Item*>(TakeLines(lines)), count};
  }

  template <typename Item>
  std::span<Item> AllocateFilled(size_t count, const Item& value = {}) {
    const std::span<Item> items = Allocate<Item>(count);
    std::ranges::uninitialized_fill(items, value);
    return items;
  }

 private:
  CacheLine* TakeLines(size_t count);

  PagedLines* lender_ = nullptr;
  std::span<CacheLine> room_;
  // Since Open, with the lines that did not fit.
  std::atomic<size_t> taken_ = 0;
  std::mutex mutex_;
  std::vector<LineBuffer> overflow_;
};

// A list that grows in an arena. It must be released before that is closed.
template <typename Item>
class ArenaList {
 public:
  size_t size() const { return size_; }
  std::span<Item> items() const { return {items_, size_}; }

  void Add(const Item& item, Arena& arena) {
    if (size_ == capacity_) [[unlikely]]
      Grow(size_ + 1, arena);
    std::construct_at(items_ + size_++, item);
  }
  void Append(std::span<const Item> more, Arena& arena) {
    if (size_ + more.size() > capacity_) Grow(size_ + more.size(), arena);
    std::uninitialized_copy(more.begin(), more.end(), items_ + size_);
    size_ += more.size();
  }

  // Returns how many it took out.
  template <typename Test>
  size_t EraseIf(Test test) {
    const size_t erased = std::ranges::remove_if(items(), test).size();
    size_ -= erased;
    return erased;
  }

  // Empties it, and returns the items, which last until the arena is closed.
  std::span<Item> Release() {
    capacity_ = 0;
    last_size_ = std::exchange(size_, 0);
    return {std::exchange(items_, nullptr), last_size_};
  }

 private:
  // An arena takes nothing back, so a list starts a little larger than it was
  // the last time, and seldom grows again.
  [[gnu::noinline]] void Grow(size_t least, Arena& arena) {
    constexpr size_t kSpareItems = 16;
    capacity_ = std::max<size_t>(
        {least, 2 * size_, last_size_ + last_size_ / 8 + kSpareItems});
    Item* larger = arena.Allocate<Item>(capacity_).data();
    std::uninitialized_copy_n(std::exchange(items_, larger), size_, larger);
  }

  Item* items_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
  uint32_t last_size_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_ARENA_H_
