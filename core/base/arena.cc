#include "core/base/arena.h"

namespace physd::internal {

void Arena::Open(PagedLines& lender) {
  lender_ = &lender;
  room_ = lender.Restart(taken_.exchange(0, std::memory_order_relaxed));
}

void Arena::Close() {
  room_ = {};
  overflow_.clear();
}

CacheLine* Arena::TakeLines(size_t count) {
  const size_t first = taken_.fetch_add(count, std::memory_order_relaxed);
  if (first + count <= room_.size()) return room_.data() + first;
  const std::scoped_lock lock(mutex_);
  lender_->FreePages(count * sizeof(CacheLine));
  return overflow_.emplace_back(count).data();
}

}  // namespace physd::internal
