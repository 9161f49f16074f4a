#ifndef PHYSD_EXECUTOR_H_
#define PHYSD_EXECUTOR_H_

#include <functional>
#include <memory>

namespace physd {

// Lends threads to a step. Results do not depend on how many turn up, or when.
class Executor {
 public:
  virtual ~Executor() = default;

  // How many threads could help the one that calls World::Step.
  virtual int helper_count() const = 0;

  // Asks for `task` to run on another thread. It may run late, even after the
  // world is gone, or be dropped. It returns when the step ends.
  virtual void Post(std::function<void()> task) = 0;

  // Polled by helpers between blocks of work; true makes the caller leave the
  // step. Must be cheap and thread-safe.
  virtual bool ShouldYield() const { return false; }
};

// An executor that owns `threads` - 1 helpers, the stepping thread being one.
std::unique_ptr<Executor> MakeThreadPool(int threads);

}  // namespace physd

#endif  // PHYSD_EXECUTOR_H_
