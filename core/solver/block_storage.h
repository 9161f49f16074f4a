#ifndef PHYSD_CORE_SOLVER_BLOCK_STORAGE_H_
#define PHYSD_CORE_SOLVER_BLOCK_STORAGE_H_

#include <cstddef>
#include <memory>

#include "core/solver/kernels.h"

namespace physd::internal {

// Room for one group's blocks. They do not outlast a step, so growing copies
// nothing, and spare room is never touched.
class BlockStorage {
 public:
  // Small groups of all worlds use the thread's own room, which is in its
  // cache. That needs `undisturbed`: nothing may step another world meanwhile.
  CacheLine* Lend(size_t count, bool undisturbed) {
    constexpr size_t kMostSharedLines = 16'384;
    thread_local BlockStorage of_thread;
    return (undisturbed && count <= kMostSharedLines ? of_thread : *this)
        .Grow(count);
  }

 private:
  CacheLine* Grow(size_t count) {
    if (count > count_) {
      count_ = count + count / 2;
      lines_.reset();
      lines_ = std::make_unique_for_overwrite<CacheLine[]>(count_);
    }
    return lines_.get();
  }

  std::unique_ptr<CacheLine[]> lines_;
  size_t count_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_SOLVER_BLOCK_STORAGE_H_
