#include "core/base/line_buffer.h"

namespace physd::internal {

void LineBuffer::Grow(size_t lines) {
  *this = {};
  *this = LineBuffer(lines + lines / 8);
}

}  // namespace physd::internal
