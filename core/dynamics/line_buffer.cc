#include "core/dynamics/line_buffer.h"

namespace physd::internal {

void LineBuffer::Grow(size_t lines) {
  lines_.reset();
  capacity_ = 0;
  lines_ = std::make_unique_for_overwrite<CacheLine[]>(lines + lines / 8);
  capacity_ = lines + lines / 8;
}

}  // namespace physd::internal
