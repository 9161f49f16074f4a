#ifndef PHYSD_SERVER_SIM_ID_SET_H_
#define PHYSD_SERVER_SIM_ID_SET_H_

#include <algorithm>
#include <cstddef>
#include <vector>

namespace physd::server {

// A set of ids in one array, which is read in increasing order. Ids that come
// out of order are sorted in when it is next read, so even reading it needs it
// to oneself.
template <typename Id>
class IdSet {
 public:
  void insert(Id id) {
    if (!ids_.empty() && ids_.back() == id) return;
    if (sorted_ == ids_.size() && (ids_.empty() || ids_.back() < id)) ++sorted_;
    ids_.push_back(id);
    // Repeats must not pile up.
    if (ids_.size() > 2 * sorted_ + kFewIds) Sorted();
  }

  void Merge(const IdSet& other) {
    for (const Id id : other) insert(id);
  }

  void clear() {
    ids_.clear();
    sorted_ = 0;
  }

  bool empty() const { return ids_.empty(); }
  size_t size() const { return Sorted().size(); }
  bool contains(Id id) const {
    return std::ranges::binary_search(Sorted(), id);
  }
  auto begin() const { return Sorted().begin(); }
  auto end() const { return Sorted().end(); }

 private:
  static constexpr size_t kFewIds = 64;

  const std::vector<Id>& Sorted() const {
    if (sorted_ == ids_.size()) return ids_;
    const auto rest = ids_.begin() + static_cast<std::ptrdiff_t>(sorted_);
    std::sort(rest, ids_.end());
    const auto first = std::lower_bound(ids_.begin(), rest, *rest);
    std::vector<Id> merged(ids_.end() - first);
    std::merge(first, rest, rest, ids_.end(), merged.begin());
    ids_.erase(std::unique_copy(merged.begin(), merged.end(), first),
               ids_.end());
    sorted_ = ids_.size();
    return ids_;
  }

  // The first `sorted_` are in order, with no repeats.
  mutable std::vector<Id> ids_;
  mutable size_t sorted_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_SIM_ID_SET_H_
