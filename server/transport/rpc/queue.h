#ifndef PHYSD_SERVER_TRANSPORT_RPC_QUEUE_H_
#define PHYSD_SERVER_TRANSPORT_RPC_QUEUE_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <thread>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/functional/function_ref.h"
#include "grpcpp/completion_queue.h"

namespace physd::rpc {

// The process's one completion queue, and the threads that poll the network
// for it. gRPC's callback API would add at least two more, which wake each
// other at every message, so nothing in the daemon may use that.
class Queue {
 public:
  // Takes whether an operation succeeded. It must not block.
  using Then = absl::AnyInvocable<void(bool)>;

  Queue(std::unique_ptr<grpc::ServerCompletionQueue> events, int threads);
  // Waits for every tag.
  ~Queue();

  grpc::ServerCompletionQueue* events() const { return events_.get(); }
  int thread_count() const { return static_cast<int>(threads_.size()); }

  // For one operation. One that will never complete must be dropped.
  void* Tag(Then then);
  void Drop(void* tag);
  // The destructor waits until the result has gone.
  std::shared_ptr<void> Hold();

  // Has a polling thread call `then`.
  void After(std::chrono::milliseconds delay, Then then);

  // Calls `start` with a tag. If its operation is over at once, as most writes
  // are, `then` runs on this thread and no other is woken.
  void Try(absl::FunctionRef<void(void*)> start, Then then);

 private:
  void Complete(void* tag, bool ok);
  void PutBack(void* tag, bool ok);

  const std::unique_ptr<grpc::ServerCompletionQueue> events_;
  std::atomic<int> tag_count_ = 0;
  std::atomic<uint64_t> last_serial_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_QUEUE_H_
