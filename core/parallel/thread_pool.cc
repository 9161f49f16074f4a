#include <algorithm>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "physd/executor.h"

namespace physd {
namespace {

class ThreadPool final : public Executor {
 public:
  explicit ThreadPool(int helpers) {
    for (int i = 0; i < helpers; ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { Run(stop); });
    }
  }

  int helper_count() const override {
    return static_cast<int>(threads_.size());
  }

  void Post(std::function<void()> task) override {
    {
      const std::lock_guard lock(mutex_);
      // Calls for help that nobody answered in time are stale.
      if (tasks_.size() > 2 * threads_.size()) tasks_.pop_front();
      tasks_.push_back(std::move(task));
    }
    posted_.notify_one();
  }

 private:
  void Run(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (posted_.wait(lock, stop, [this] { return !tasks_.empty(); })) {
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace

std::unique_ptr<Executor> MakeThreadPool(int threads) {
  return std::make_unique<ThreadPool>(std::max(0, threads - 1));
}

}  // namespace physd
