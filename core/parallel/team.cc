#include "core/parallel/team.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <array>
#include <bit>
#include <thread>

namespace physd::internal {
namespace {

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
class Team::Board {
 public:
  explicit Board(int size) : size_(size) {}

  int size() const { return size_; }
  void Open() { open_.store(true); }
  void Close() { open_.store(false); }

  void Run(size_t count, size_t grain, Work work) {
    const uint64_t blocks = (count + grain - 1) / grain;
    for (int worker = size_ - 1; worker >= 0; --worker) {
      desks_[worker].job = {count, grain, &work};
      desks_[worker].blocks.store(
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
    const int worker = TakeSeat();
    if (worker == 0) return;
    Backoff backoff;
    while (open_.load(std::memory_order_acquire) && !executor.ShouldYield()) {
      if (IsEmpty(desks_[worker].blocks.load(std::memory_order_relaxed))) {
        backoff.Wait();
        continue;
      }
      backoff = {};
      HelpWithJob(worker, executor);
    }
    seats_.fetch_and(~(1U << worker));
  }

 private:
  struct Job {
    size_t count = 0;
    size_t grain = 0;
    const Work* work = nullptr;
  };

  struct alignas(128) Desk {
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

  // Returns zero, the stepping thread's seat, if none is free.
  int TakeSeat() {
    uint32_t seats = seats_.load();
    while (open_.load()) {
      const int worker = std::countr_one(seats);
      if (worker >= size_) break;
      if (seats_.compare_exchange_weak(seats, seats | 1U << worker))
        return worker;
    }
    return 0;
  }

  // Returns how many blocks it did: several while plenty are left. A claim
  // keeps the job unfinished, so the job cannot change under it.
  uint64_t DoBlocks(int owner, int worker) {
    constexpr uint64_t kMostAtOnce = 16;
    Desk& desk = desks_[owner];
    uint64_t blocks = desk.blocks.load(std::memory_order_relaxed);
    uint64_t count = 0;
    do {
      if (IsEmpty(blocks)) return 0;
      count = std::clamp<uint64_t>(((blocks >> 32) - (blocks & UINT32_MAX)) / 4,
                                   1, kMostAtOnce);
    } while (!desk.blocks.compare_exchange_weak(
        blocks, owner == worker ? blocks + count : blocks - (count << 32),
        std::memory_order_acquire, std::memory_order_relaxed));
    const size_t first =
        owner == worker ? blocks & UINT32_MAX : (blocks >> 32) - count;
    const Job& job = desk.job;
    (*job.work)(first* job.grain,
                std::min(job.count, (first + count) * job.grain), worker);
    return count;
  }

  // With a block each, nobody has any to spare.
  void HelpWithJob(int worker, const Executor& executor) {
    std::atomic<uint64_t>& done = desks_[worker].done;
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
      done += desks_[worker].done.load(std::memory_order_acquire);
    return done;
  }

  std::array<Desk, kMostWorkers> desks_;
  // Of all blocks so far.
  uint64_t left_to_helpers_ = 0;
  alignas(128) std::atomic<bool> open_ = false;
  int size_;
  std::atomic<uint32_t> seats_ = 1;
};

Team::Team() = default;
Team::~Team() = default;

void Team::Gather(Executor* executor) {
  size_ = executor == nullptr
              ? 1
              : std::clamp(executor->helper_count() + 1, 1, kMostWorkers);
  if (size_ == 1) return;
  if (board_ == nullptr || board_->size() != size_) {
    board_ = std::make_shared<Board>(size_);
  }
  board_->Open();
  for (int helper = 1; helper < size_; ++helper) {
    executor->Post([board = board_, executor] { board->Help(*executor); });
  }
}

void Team::Dismiss() {
  if (size_ > 1) board_->Close();
  size_ = 1;
}

void Team::Share(size_t count, size_t grain, Work work) {
  board_->Run(count, grain, work);
}

}  // namespace physd::internal
