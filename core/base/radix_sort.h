// Sorts the lists that a step merges. A comparison sort would mispredict half
// of its branches.
#ifndef PHYSD_CORE_BASE_RADIX_SORT_H_
#define PHYSD_CORE_BASE_RADIX_SORT_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "core/base/sort.h"

namespace physd::internal {

// Sorts by an unsigned key, a byte at a time from the lowest, and passes over
// the bytes in which all keys agree. The order of equal keys is unspecified.
template <typename Item, typename Key = std::identity>
void RadixSort(std::vector<Item>& items, Key key = {}) {
  constexpr size_t kLeastWorthCounting = 64;
  if (items.size() < kLeastWorthCounting) return void(Sort(items, {}, key));
  const auto key_of = [&](const Item& item) -> uint64_t {
    return std::invoke(key, item);
  };
  uint64_t varying = 0;
  for (const Item& item : items) varying |= key_of(item) ^ key_of(items[0]);
  std::vector<Item> sorted(items.size());
  for (int shift = 0; shift < 64; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    std::array<uint32_t, 256> places = {};
    for (const Item& item : items) ++places[key_of(item) >> shift & 0xFF];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const Item& item : items)
      sorted[places[key_of(item) >> shift & 0xFF]++] = item;
    items.swap(sorted);
  }
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_RADIX_SORT_H_
