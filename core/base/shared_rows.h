#ifndef PHYSD_CORE_BASE_SHARED_ROWS_H_
#define PHYSD_CORE_BASE_SHARED_ROWS_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace physd::internal {

// A table whose copies share their rows until one is edited. Rows are held in
// bands of some KiB, so a copy costs a pointer for each band.
template <typename Value>
class SharedRows {
 public:
  // This many values past the end of any row may be read.
  static constexpr size_t kPadding = 4;

  SharedRows() = default;
  SharedRows(uint32_t columns, uint32_t rows, const Value& fill = {})
      : columns_(columns),
        shift_(std::bit_width(kLeastBandBytes / (sizeof(Value) * columns))),
        band_size_(size_t{columns} * std::min(rows, 1U << shift_) + kPadding),
        bands_(((rows - 1) >> shift_) + 1,
               std::make_shared<Value[]>(band_size_, fill)) {}

  bool empty() const { return bands_.empty(); }

  const Value* operator[](uint32_t row) const {
    return bands_[row >> shift_].get() + OffsetOf(row);
  }

  // The table that this one was copied from must not be destroyed meanwhile.
  Value* Edit(uint32_t row) {
    std::shared_ptr<Value[]>& band = bands_[row >> shift_];
    if (band.use_count() > 1) {
      auto own = std::make_shared<Value[]>(band_size_);
      std::copy_n(band.get(), band_size_, own.get());
      band = std::move(own);
    }
    return band.get() + OffsetOf(row);
  }

 private:
  static constexpr size_t kLeastBandBytes = 8192;

  size_t OffsetOf(uint32_t row) const {
    return size_t{row & ((1U << shift_) - 1)} * columns_;
  }

  uint32_t columns_ = 0;
  int shift_ = 0;
  size_t band_size_ = 0;
  std::vector<std::shared_ptr<Value[]>> bands_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_SHARED_ROWS_H_
