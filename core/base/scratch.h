// Lists that last for a part of a step.
#ifndef PHYSD_CORE_BASE_SCRATCH_H_
#define PHYSD_CORE_BASE_SCRATCH_H_

#include <cstddef>
#include <vector>

namespace physd::internal {

// Empties the list. It keeps room for a common step, but not for a burst such
// as a world's first, so that the later phases can use that memory.
template <typename Item>
void ClearScratch(std::vector<Item>& list) {
  constexpr size_t kMostBytesToKeep = 32 << 10;
  list.clear();
  if (list.capacity() * sizeof(Item) > kMostBytesToKeep) list.shrink_to_fit();
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_SCRATCH_H_
