#include "core/parallel/worker_group.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <thread>

#include "core/parallel/stopwatch.h"

namespace physd::internal {
namespace {

thread_local double shared_seconds = 0;

class Backoff {
 public:
  void Wait() {
    if (++spins_ < 1024) {
      hwy::Pause();
    } else {
      std::this_thread::yield();
    }
  }

 private:
  int spins_ = 0;
};

}  // namespace

// Each worker has its own run of blocks, so that it meets the same data in
// every pass, and takes from the far end of others' runs when that is done.
// A step has a hundred short loops, so all that passes between the stepping
// thread and a helper lies in one cache line.
class WorkerGroup::WorkQueue {
 public:
  explicit WorkQueue(int size) : size_(size) {}

  int size() const { return size_; }
  void Open() { open_.store(true); }
  void Close() { open_.store(false); }

  void Run(size_t count, size_t grain, Work work) {
    const uint64_t blocks = (count + grain - 1) / grain;
    for (int worker = size_ - 1; worker >= 0; --worker) {
      queues_[worker].job = {count, grain, &work};
      queues_[worker].blocks.store(
          (blocks * (worker + 1) / size_) << 32 | blocks * worker / size_,
          std::memory_order_release);
    }
    left_to_helpers_ += blocks;
    for (int owner = 0; owner < size_; ++owner) {
      while (const uint64_t done = DoBlocks(owner, 0)) left_to_helpers_ -= done;
    }
    for (Backoff backoff; DoneByHelpers() != left_to_helpers_;) backoff.Wait();
  }

  void Help(const Executor& executor) {
    const int worker = ClaimWorkerNumber();
    if (worker == 0) return;
    Backoff backoff;
    while (open_.load(std::memory_order_acquire) && !executor.ShouldYield()) {
      if (IsEmpty(queues_[worker].blocks.load(std::memory_order_relaxed))) {
        backoff.Wait();
        continue;
      }
      backoff = {};
      HelpWithJob(worker, executor);
    }
    claimed_.fetch_and(~(1U << worker));
  }

 private:
  struct Job {
    size_t count = 0;
    size_t grain = 0;
    const Work* work = nullptr;
  };

  struct alignas(128) WorkerQueue {
    // The end of the unclaimed blocks is in the high half, their start in the
    // low.
    std::atomic<uint64_t> blocks = 0;
    // The blocks that this worker has ever finished, its own or not.
    std::atomic<uint64_t> done = 0;
    Job job;
  };

  static bool IsEmpty(uint64_t blocks) {
    return blocks >> 32 == (blocks & UINT32_MAX);
  }

  // Returns zero, the stepping thread's number, if none is free.
  int ClaimWorkerNumber() {
    uint32_t claimed = claimed_.load();
    while (open_.load()) {
      const int worker = std::countr_one(claimed);
      if (worker >= size_) break;
      if (claimed_.compare_exchange_weak(claimed, claimed | 1U << worker))
        return worker;
    }
    return 0;
  }

  // Returns how many blocks it did: several while plenty are left. A claim
  // keeps the job unfinished, so the job cannot change under it.
  uint64_t DoBlocks(int owner, int worker) {
    constexpr uint64_t kMostAtOnce = 16;
    WorkerQueue& own = queues_[owner];
    uint64_t blocks = own.blocks.load(std::memory_order_relaxed);
    uint64_t count = 0;
    do {
      if (IsEmpty(blocks)) return 0;
      count = std::clamp<uint64_t>(((blocks >> 32) - (blocks & UINT32_MAX)) / 4,
                                   1, kMostAtOnce);
    } while (!own.blocks.compare_exchange_weak(
        blocks, owner == worker ? blocks + count : blocks - (count << 32),
        std::memory_order_acquire, std::memory_order_relaxed));
    const auto first = static_cast<size_t>(
        owner == worker ? blocks & UINT32_MAX : (blocks >> 32) - count);
    const Job& job = own.job;
    (*job.work)(first* job.grain,
                std::min<size_t>(job.count, (first + count) * job.grain),
                worker);
    return count;
  }

  // A helper steals only if its own queue held several blocks, since otherwise
  // the others have none to spare either.
  void HelpWithJob(int worker, const Executor& executor) {
    std::atomic<uint64_t>& done = queues_[worker].done;
    const uint64_t before = done.load(std::memory_order_relaxed);
    uint64_t total = before;
    for (int turn = 0; turn < size_ && (turn == 0 || total > before + 1);
         ++turn) {
      while (!executor.ShouldYield()) {
        const uint64_t count = DoBlocks((worker + turn) % size_, worker);
        if (count == 0) break;
        done.store(total += count, std::memory_order_release);
      }
    }
  }

  uint64_t DoneByHelpers() const {
    uint64_t done = 0;
    for (int worker = 1; worker < size_; ++worker)
      done += queues_[worker].done.load(std::memory_order_acquire);
    return done;
  }

  std::array<WorkerQueue, kMostWorkers> queues_;
  // Of all blocks so far.
  uint64_t left_to_helpers_ = 0;
  alignas(128) std::atomic<bool> open_ = false;
  int size_;
  std::atomic<uint32_t> claimed_ = 1;
};

WorkerGroup::WorkerGroup() = default;
WorkerGroup::~WorkerGroup() = default;

void WorkerGroup::Start(Executor* executor) {
  size_ = executor == nullptr
              ? 1
              : std::clamp(executor->helper_count() + 1, 1, kMostWorkers);
  if (size_ == 1) return;
  if (queue_ == nullptr || queue_->size() != size_) {
    queue_ = std::make_shared<WorkQueue>(size_);
  }
  queue_->Open();
  for (int helper = 1; helper < size_; ++helper) {
    executor->Post([queue = queue_, executor] { queue->Help(*executor); });
  }
}

void WorkerGroup::Stop() {
  if (size_ > 1) queue_->Close();
  size_ = 1;
}

void WorkerGroup::Share(size_t count, size_t grain, Work work) {
  Stopwatch stopwatch;
  queue_->Run(count, grain, work);
  shared_seconds += stopwatch.Lap();
}

double WorkerGroup::SharedSecondsOfThread() { return shared_seconds; }

}  // namespace physd::internal
