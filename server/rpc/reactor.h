#ifndef PHYSD_SERVER_RPC_REACTOR_H_
#define PHYSD_SERVER_RPC_REACTOR_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/async_stream.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/rpc/queue.h"

namespace physd::rpc {

// The daemon's end of a call of any kind, in bytes. It lives from OnStart until
// it has been ended, exactly once, by Reply or Finish. It may have one read and
// one write under way. Any thread may start those.
class Reactor : public std::enable_shared_from_this<Reactor> {
 public:
  using Stream =
      grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;
  // Asks gRPC to fill these in with a method's next call, and to return a tag.
  using Ask = absl::FunctionRef<void(grpc::ServerContext*, grpc::ByteBuffer*,
                                     Stream*, void*)>;

  virtual ~Reactor() = default;

  // Calls `taken` once a call has started, unless the server stops first.
  void Await(Queue& queue, Ask ask, std::function<void()> taken);

 protected:
  // May pass `start`, which calls OnStart, to another thread.
  virtual void Schedule(const std::function<void()>& start) { start(); }
  // No other reaction comes until this has returned.
  virtual void OnStart() = 0;
  virtual void OnRead(bool /*ok*/) {}
  virtual void OnWritten(bool /*ok*/) {}
  virtual void OnCancel() {}

  const grpc::ServerContext& context() const { return context_; }
  // The only request, or the last that was read.
  grpc::ByteBuffer& input() { return input_; }
  bool cancelled() const { return cancelled_; }

  void Read();
  // OnWritten may be called before it returns.
  void Write(const grpc::ByteBuffer& message);
  // Sends a last message, with OK.
  void Reply(const grpc::ByteBuffer& message);
  void Finish(const grpc::Status& status);

 private:
  using Reaction = void (Reactor::*)(bool);

  void Start();
  Queue::Then Later(Reaction reaction);
  void React(Reaction reaction, bool ok);
  void OnDone(bool ok);
  void* LastTag();

  Queue* queue_ = nullptr;
  std::shared_ptr<Reactor> until_ended_;
  grpc::ServerContext context_;
  Stream stream_{&context_};
  grpc::ByteBuffer input_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  bool started_ = false;
  std::vector<std::pair<Reaction, bool>> early_;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_RPC_REACTOR_H_
