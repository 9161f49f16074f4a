// Spreads a step's loops over whichever helpers turn up. The stepping thread
// never waits for one to arrive: it takes any block that nobody has claimed.
#ifndef PHYSD_CORE_PARALLEL_WORKER_GROUP_H_
#define PHYSD_CORE_PARALLEL_WORKER_GROUP_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/functional/function_ref.h"
#include "physd/executor.h"

namespace physd::internal {

class WorkerGroup {
 public:
  // Keeps helpers at hand while it lives. With no executor, all runs on the
  // calling thread, unsynchronised.
  class Scope {
   public:
    Scope(WorkerGroup& workers, Executor* executor) : workers_(workers) {
      workers_.Start(executor);
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { workers_.Stop(); }

   private:
    WorkerGroup& workers_;
  };

  static constexpr int kMostWorkers = 32;

  // Called with a range of items, and a worker number that no other thread is
  // using.
  using Work = absl::FunctionRef<void(size_t begin, size_t end, int worker)>;

  WorkerGroup();
  WorkerGroup(const WorkerGroup&) = delete;
  WorkerGroup& operator=(const WorkerGroup&) = delete;
  ~WorkerGroup();

  // How long the calling thread has ever spent in loops that it shared with
  // helpers. The rest of a step ran on that thread alone. For benchmarks.
  static double SharedSecondsOfThread();

  int size() const { return size_; }
  // Who does this item of a loop, unless another gets to it first.
  int WorkerOf(size_t item, size_t count) const {
    return static_cast<int>(item * size_ / count);
  }

  // Does `work` on the items below `count`, `grain` at a time, and returns when
  // all is done.
  void ForEach(size_t count, size_t grain, Work work) {
    if (size_ > 1 && count > grain) {
      Share(count, grain, work);
    } else if (count > 0) {
      work(0, count, 0);
    }
  }

 private:
  class WorkQueue;

  void Start(Executor* executor);
  void Stop();
  void Share(size_t count, size_t grain, Work work);

  int size_ = 1;
  // Shared with helpers, which may turn up after the group is gone.
  std::shared_ptr<WorkQueue> queue_;
};

}  // namespace physd::internal

#endif  // PHYSD_CORE_PARALLEL_WORKER_GROUP_H_
