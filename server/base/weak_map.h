#ifndef PHYSD_SERVER_BASE_WEAK_MAP_H_
#define PHYSD_SERVER_BASE_WEAK_MAP_H_

#include <cstddef>
#include <memory>

#include "absl/container/flat_hash_map.h"

namespace physd::server {

// Finds values that others own, and keeps none of them alive.
template <typename Key, typename Value>
class WeakMap {
 public:
  // Null if there is none, or if it has gone.
  std::shared_ptr<Value> Find(const Key& key) const {
    const auto entry = entries_.find(key);
    return entry == entries_.end() ? nullptr : entry->second.lock();
  }

  // Expired entries are dropped each time the table has doubled, so the cost of
  // that for each entry is constant.
  void Set(const Key& key, const std::shared_ptr<Value>& value) {
    if (entries_.size() >= next_cleaning_) {
      absl::erase_if(entries_,
                     [](const auto& entry) { return entry.second.expired(); });
      next_cleaning_ = 2 * entries_.size() + 16;
    }
    entries_[key] = value;
  }

  // The values that are alive. It takes linear time.
  size_t size() const {
    size_t count = 0;
    for (const auto& [key, value] : entries_) count += !value.expired();
    return count;
  }

 private:
  absl::flat_hash_map<Key, std::weak_ptr<Value>> entries_;
  size_t next_cleaning_ = 0;
};

}  // namespace physd::server

#endif  // PHYSD_SERVER_BASE_WEAK_MAP_H_
