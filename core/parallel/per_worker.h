#ifndef PHYSD_CORE_PARALLEL_PER_WORKER_H_
#define PHYSD_CORE_PARALLEL_PER_WORKER_H_

#include <algorithm>
#include <vector>

#include "core/base/radix_sort.h"
#include "core/parallel/worker_group.h"

namespace physd::internal {

// A value for each worker, on cache lines of its own.
template <typename Value>
class PerWorker {
 public:
  void Fit(const WorkerGroup& workers) {
    if (std::ssize(values_) < workers.size()) values_.resize(workers.size());
  }

  Value& operator[](int worker) { return values_[worker].value; }

  template <typename Visit>
  void ForEach(Visit visit) {
    for (Padded& padded : values_) visit(padded.value);
  }

  // Moves every worker's `list` to the end of `all`.
  template <typename Item, typename Project>
  void Gather(Project list, std::vector<Item>& all) {
    ForEach([&](Value& value) {
      std::vector<Item>& items = std::invoke(list, value);
      if (all.empty() && all.capacity() < items.size()) return all.swap(items);
      all.insert(all.end(), items.begin(), items.end());
      items.clear();
    });
  }

  // The same, and sorts `all` by an unsigned key, so that who found what does
  // not show.
  template <typename Item, typename Project, typename Key = std::identity>
  void Merge(Project list, std::vector<Item>& all, Key key = {}) {
    Gather(list, all);
    RadixSort(all, key);
  }

 private:
  struct alignas(64) Padded {
    Value value;
  };

  std::vector<Padded> values_ = std::vector<Padded>(1);
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_PARALLEL_PER_WORKER_H_
