#include "core/base/paged_lines.h"

namespace physd::internal {

std::span<CacheLine> PagedLines::Restart(size_t lines) {
  // A larger front piece stands in for some pages, and can take their memory.
  if (lines > front_.capacity()) pages_.clear();
  front_.MakeRoom(lines);
  next_page_ = 0;
  const std::span front(front_.data(), front_.capacity());
  rest_ = front.subspan(lines);
  return front;
}

void PagedLines::FreePages(size_t bytes) {
  for (size_t freed = 0; freed < bytes && !pages_.empty(); pages_.pop_back())
    freed += pages_.back().capacity() * sizeof(CacheLine);
}

void PagedLines::TurnPage(size_t block_lines, size_t overhang) {
  constexpr size_t kLeastPageLines = 1024;
  if (next_page_ == pages_.size())
    pages_.emplace_back((kLeastPageLines / block_lines + 1) * block_lines +
                        overhang);
  LineBuffer& page = pages_[next_page_++];
  rest_ = {page.data(), page.capacity()};
}

}  // namespace physd::internal
