// Lists that last for a part of a step.
#ifndef PHYSD_CORE_BASE_SCRATCH_H_
#define PHYSD_CORE_BASE_SCRATCH_H_

#include <cstddef>
#include <vector>

namespace physd::internal {

// Empties the list, and frees its room if that is for more than `most_to_keep`
// items. By default it keeps room for a common step, but not for a burst such
// as a world's first, so that the later phases can use that memory.
template <typename Item>
void ClearScratch(std::vector<Item>& list,
                  size_t most_to_keep = (32 << 10) / sizeof(Item)) {
  list.clear();
  if (list.capacity() > most_to_keep) list.shrink_to_fit();
}

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_SCRATCH_H_
