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
    if (++spins_ < 256) {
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
class Team::Board {
 public:
  explicit Board(int size) : size_(size) {}

  int size() const { return size_; }
  void Open() { open_.store(true); }
  void Close() { open_.store(false); }

  void Run(size_t count, size_t grain, Work work) {
    const uint64_t blocks = (count + grain - 1) / grain;
    job_ = {count, grain, &work};
    unfinished_.store(blocks, std::memory_order_relaxed);
    for (int worker = 0; worker < size_; ++worker) {
      runs_[worker].blocks.store(
          (blocks * (worker + 1) / size_) << 32 | blocks * worker / size_,
          std::memory_order_release);
    }
    round_.fetch_add(1, std::memory_order_release);
    DoBlocks(0, nullptr);
    for (Backoff backoff; unfinished_.load(std::memory_order_acquire) > 0;) {
      backoff.Wait();
    }
  }

  void Help(const Executor& executor) {
    const int worker = TakeSeat();
    if (worker == 0) return;
    uint32_t seen = round_.load(std::memory_order_acquire) - 1;
    Backoff backoff;
    while (open_.load(std::memory_order_acquire) && !executor.ShouldYield()) {
      const uint32_t round = round_.load(std::memory_order_acquire);
      if (round == seen) {
        backoff.Wait();
        continue;
      }
      seen = round;
      backoff = {};
      DoBlocks(worker, &executor);
    }
    seats_.fetch_and(~(1U << worker));
  }

 private:
  struct Job {
    size_t count = 0;
    size_t grain = 0;
    const Work* work = nullptr;
  };

  // The end of the unclaimed blocks is in the high half, their start in the
  // low.
  struct alignas(64) BlockRun {
    std::atomic<uint64_t> blocks = 0;
  };

  // Returns zero, the stepping thread's seat, if none is free.
  int TakeSeat() {
    uint32_t seats = seats_.load();
    while (open_.load()) {
      const int worker = std::countr_one(seats);
      if (worker >= size_) break;
      if (seats_.compare_exchange_weak(seats, seats | 1U << worker)) {
        return worker;
      }
    }
    return 0;
  }

  // A claim keeps the job unfinished, so the job cannot change under it.
  bool DoBlock(int owner, int worker) {
    std::atomic<uint64_t>& run = runs_[owner].blocks;
    uint64_t blocks = run.load(std::memory_order_relaxed);
    do {
      if (blocks >> 32 == (blocks & UINT32_MAX)) return false;
    } while (!run.compare_exchange_weak(
        blocks, owner == worker ? blocks + 1 : blocks - (uint64_t{1} << 32),
        std::memory_order_acquire, std::memory_order_relaxed));
    const size_t block =
        owner == worker ? blocks & UINT32_MAX : (blocks >> 32) - 1;
    const size_t begin = block * job_.grain;
    (*job_.work)(begin, std::min(job_.count, begin + job_.grain), worker);
    return true;
  }

  void DoBlocks(int worker, const Executor* executor) {
    size_t done = 0;
    for (int turn = 0; turn < size_; ++turn) {
      while ((executor == nullptr || !executor->ShouldYield()) &&
             DoBlock((worker + turn) % size_, worker)) {
        ++done;
      }
    }
    if (done > 0) unfinished_.fetch_sub(done, std::memory_order_release);
  }

  std::array<BlockRun, kMostWorkers> runs_;
  alignas(64) std::atomic<size_t> unfinished_ = 0;
  alignas(64) std::atomic<uint32_t> round_ = 0;
  std::atomic<bool> open_ = false;
  int size_;
  std::atomic<uint32_t> seats_ = 1;
  Job job_;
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
