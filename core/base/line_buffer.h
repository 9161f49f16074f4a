#ifndef PHYSD_CORE_BASE_LINE_BUFFER_H_
#define PHYSD_CORE_BASE_LINE_BUFFER_H_

#include <cstddef>
#include <memory>

namespace physd::internal {

// The unit of storage whose layout only its user knows.
struct alignas(64) CacheLine {
  std::byte bytes[64];
};

// Room for what does not outlast a step. Growing copies nothing, and spare room
// is never touched.
class LineBuffer {
 public:
  LineBuffer() = default;
  explicit LineBuffer(size_t lines)
      : lines_(std::make_unique_for_overwrite<CacheLine[]>(lines)),
        capacity_(lines) {}

  // What it held may be lost.
  void MakeRoom(size_t lines) {
    if (lines > capacity_) Grow(lines);
  }
  size_t capacity() const { return capacity_; }
  CacheLine* data() { return lines_.get(); }
  const CacheLine* data() const { return lines_.get(); }

 private:
  void Grow(size_t lines);

  std::unique_ptr<CacheLine[]> lines_;
  size_t capacity_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_LINE_BUFFER_H_
