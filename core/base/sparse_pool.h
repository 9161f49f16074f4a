#ifndef PHYSD_CORE_BASE_SPARSE_POOL_H_
#define PHYSD_CORE_BASE_SPARSE_POOL_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

namespace physd::internal {

// A Pool that can give memory back. Results depend on indices and on the order
// in which free ones are used, so no record is renumbered. Instead a page that
// is nearly empty is released, and its few records live in a hash table until
// it fills again. Add, Append and Trim may move records, and
// Record::in_use() must hold for each that was added by the time they do.
template <typename Record>
class SparsePool {
 public:
  uint32_t Add() {
    if (free_.empty()) return Append(true);
    const uint32_t index = free_.back();
    free_.pop_back();
    const uint32_t page = index / kPageSize;
    ++counts_[page];
    if (!pages_[page].empty()) {
      --spare_;
    } else if (counts_[page] <= kMostStrays) {
      strays_.try_emplace(index);
    } else {
      Restore(page);
    }
    return index;
  }

  // Resets the record.
  void Remove(uint32_t index) {
    Reset(index);
    Free(index);
  }
  // The two halves of that. Workers may reset different records at once.
  void Reset(uint32_t index) {
    Record* record = &(*this)[index];
    std::destroy_at(record);
    std::construct_at(record);
  }
  void Free(uint32_t index) {
    const uint32_t page = index / kPageSize;
    --counts_[page];
    free_.push_back(index);
    if (pages_[page].empty()) {
      strays_.erase(index);
    } else {
      ++spare_;
    }
  }

  // For loading: adds every index in turn, and then the list of the free ones.
  uint32_t Append(bool in_use) {
    if (end_ % kPageSize == 0) {
      if (spare_ > kLeastSpare) ReleaseIfSparse(pages_.size() - 1);
      pages_.emplace_back().reserve(end_ > 0 ? kPageSize : 0);
      counts_.push_back(0);
    }
    pages_.back().emplace_back();
    counts_.back() += in_use ? 1 : 0;
    spare_ += in_use ? 0 : 1;
    return end_++;
  }
  void SetFree(std::vector<uint32_t> free) { free_ = std::move(free); }

  // Takes constant time unless many records have gone since the last call.
  // Returns whether they had.
  bool Trim() {
    spare_after_trim_ = std::min(spare_after_trim_, spare_);
    if (spare_ <= spare_after_trim_ + kLeastSpare ||
        spare_ <= end_ - free_.size())
      return false;
    for (uint32_t page = 0; page < end_ / kPageSize; ++page)
      ReleaseIfSparse(page);
    spare_after_trim_ = spare_;
    return true;
  }

  // A free index gives a default record, which must stay so.
  const Record& operator[](uint32_t index) const {
    const std::vector<Record>& page = pages_[index / kPageSize];
    if (page.empty()) [[unlikely]]
      return FindStray(index);
    return page[index % kPageSize];
  }
  Record& operator[](uint32_t index) {
    return const_cast<Record&>(std::as_const(*this)[index]);
  }

  // Every index in use is below this.
  uint32_t end() const { return end_; }
  // The last is used next.
  const std::vector<uint32_t>& free() const { return free_; }

 private:
  static constexpr uint32_t kPageSize = 256;
  // A page is released with half this many, so that it does not come and go.
  static constexpr uint32_t kMostStrays = kPageSize / 4;
  // Fewer free records are not worth giving back.
  static constexpr size_t kLeastSpare = 2048;

  [[gnu::noinline]] const Record& FindStray(uint32_t index) const {
    if (counts_[index / kPageSize] == 0) return blank_;
    const auto found = strays_.find(index);
    return found == strays_.end() ? blank_ : found->second;
  }

  void ReleaseIfSparse(uint32_t page) {
    if (pages_[page].empty() || counts_[page] > kMostStrays / 2) return;
    for (uint32_t i = 0; i < kPageSize; ++i) {
      Record& record = pages_[page][i];
      if (record.in_use())
        strays_.emplace(page * kPageSize + i, std::move(record));
    }
    pages_[page] = std::vector<Record>();
    spare_ -= kPageSize - counts_[page];
  }

  void Restore(uint32_t page) {
    pages_[page].resize(kPageSize);
    for (uint32_t i = 0; i < kPageSize; ++i) {
      if (auto stray = strays_.extract(page * kPageSize + i))
        pages_[page][i] = std::move(stray.mapped());
    }
    spare_ += kPageSize - counts_[page];
  }

  Record blank_;
  // A released page is empty.
  std::vector<std::vector<Record>> pages_;
  // By page, the records in use.
  std::vector<uint16_t> counts_;
  // Those of released pages. It is only looked into.
  std::unordered_map<uint32_t, Record> strays_;
  std::vector<uint32_t> free_;
  // The free records that pages hold, and how few they have been since Trim.
  size_t spare_ = 0;
  size_t spare_after_trim_ = 0;
  uint32_t end_ = 0;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_BASE_SPARSE_POOL_H_
