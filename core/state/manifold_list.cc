#include "core/state/manifold_list.h"

#include <algorithm>
#include <memory>

#include "core/base/assert.h"

namespace physd::internal {

ManifoldList& ManifoldList::operator=(const ManifoldList& other) {
  if (this == &other) return *this;
  resize(other.size());
  std::ranges::copy(other, begin());
  return *this;
}

ManifoldList& ManifoldList::operator=(ManifoldList&& other) noexcept {
  if (this == &other) return *this;
  clear();
  if (other.size() == 1) {
    std::construct_at(&only_, other.only_);
  } else {
    other_ = other.other_;
  }
  std::construct_at(&other.other_);
  return *this;
}

void ManifoldList::resize(size_t count) {
  PHYSD_ASSERT(count <= UINT8_MAX);
  const size_t before = size();
  if (count == before) return;
  if (count == 0) return clear();
  if (count == 1) {
    const Manifold kept = before > 0 ? *begin() : Manifold();
    clear();
    std::construct_at(&only_, kept);
    return;
  }
  if (before < 2 || count > other_.capacity) {
    auto* spilled = new Manifold[count];
    std::ranges::copy(*this, spilled);
    clear();
    other_ = {.capacity = static_cast<uint8_t>(count), .spilled = spilled};
  } else if (count > before) {
    std::fill(end(), begin() + count, Manifold());
  }
  other_.count = count;
}

}  // namespace physd::internal
