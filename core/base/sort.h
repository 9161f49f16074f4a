#ifndef PHYSD_CORE_BASE_SORT_H_
#define PHYSD_CORE_BASE_SORT_H_

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <utility>

namespace physd::internal {

// As std::ranges::sort, in a twentieth of the code. This is Shell's method,
// with Tokuda's ratio of 2.25 between its gaps.
template <typename Range, typename Less, typename Key>
void ShellSort(Range& range, Less less, Key key) {
  const auto items = std::ranges::begin(range);
  const std::ptrdiff_t count = std::ranges::ssize(range);
  std::ptrdiff_t gap = 1;
  while (gap < count / 4) gap = gap * 9 / 4 + 1;
  for (; gap > 0; gap = gap * 4 / 9) {
    for (std::ptrdiff_t next = gap; next < count; ++next) {
      auto item = std::move(items[next]);
      std::ptrdiff_t place = next;
      for (; place >= gap &&
             less(std::invoke(key, item), std::invoke(key, items[place - gap]));
           place -= gap)
        items[place] = std::move(items[place - gap]);
      items[place] = std::move(item);
    }
  }
}

// The order of equal items differs between platforms, so no result may depend
// on it. In WebAssembly, the engine's many instances of the library's sort
// would be a twelfth of the download.
template <typename Range, typename Less = std::ranges::less,
          typename Key = std::identity>
void Sort(Range&& range, Less less = {}, Key key = {}) {
#ifdef __wasm__
  ShellSort(range, less, key);
#else
  std::ranges::sort(range, less, key);
#endif
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_SORT_H_
