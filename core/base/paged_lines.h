#ifndef PHYSD_CORE_BASE_PAGED_LINES_H_
#define PHYSD_CORE_BASE_PAGED_LINES_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/base/line_buffer.h"

namespace physd::internal {

// Room for the solver's blocks: one front piece, and then small pages. Those
// grow with no waste, fit the gaps that other lists leave in the heap, and can
// be given back a few at a time.
class PagedLines {
 public:
  // Forgets all that it holds, and returns a front piece of at least `lines`.
  std::span<CacheLine> Restart(size_t lines);
  // Room for one block, which follows the lines that Restart was asked for.
  // The next `overhang` lines may be another block's, but can be read.
  CacheLine* Take(size_t lines, size_t overhang) {
    while (rest_.size() < lines + overhang) TurnPage(lines, overhang);
    CacheLine* block = rest_.data();
    rest_ = rest_.subspan(lines);
    return block;
  }
  // Frees pages of at least so many bytes, if it has them, for something else
  // to use their memory. Their blocks are lost, and Restart must come before
  // the next Take.
  void FreePages(size_t bytes);

 private:
  void TurnPage(size_t block_lines, size_t overhang);

  LineBuffer front_;
  std::vector<LineBuffer> pages_;
  size_t next_page_ = 0;
  // Of the piece that is being filled.
  std::span<CacheLine> rest_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_PAGED_LINES_H_
