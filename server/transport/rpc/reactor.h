#ifndef PHYSD_SERVER_TRANSPORT_RPC_REACTOR_H_
#define PHYSD_SERVER_TRANSPORT_RPC_REACTOR_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "google/protobuf/message.h"
#include "grpcpp/server_context.h"
#include "grpcpp/support/async_stream.h"
#include "grpcpp/support/byte_buffer.h"
#include "server/transport/gate/uploads.h"
#include "server/transport/rpc/queue.h"

namespace physd::rpc {

// The daemon's end of a call of any kind, in bytes. It lives from OnStart until
// it has been ended, exactly once, by Reply or Finish. It may have one read and
// one write under way. Any thread may start those.
class Reactor : public std::enable_shared_from_this<Reactor> {
 public:
  using Stream =
      grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;
  // Asks gRPC to fill these in with a method's next call, and to return a tag.
  using Ask = absl::FunctionRef<void(grpc::ServerContext*, Stream*, void*)>;

  struct Setting {
    Queue* queue = nullptr;
    gate::Uploads* uploads = nullptr;
    // If not, the only request is read before OnStart.
    bool many_requests = false;
  };

  virtual ~Reactor() = default;

  // Calls `taken` once a call has come, unless the server stops first.
  void Await(const Setting& setting, Ask ask, std::function<void()> taken);

 protected:
  // Whether the caller may go on. It is asked before anything is read, and then
  // for each message either way. A call that is refused at once never starts.
  virtual absl::Status Admit() { return absl::OkStatus(); }
  // Whether anyone may call, and so only with small requests.
  virtual bool IsPublic() const { return true; }
  // Is told how the call ends.
  virtual void OnEnd(const absl::Status& /*status*/) {}

  // May pass `start`, which calls OnStart, to another thread.
  virtual void Schedule(const std::function<void()>& start) { start(); }
  // No other reaction comes until this has returned.
  virtual void OnStart() = 0;
  virtual void OnRead(bool /*ok*/) {}
  virtual void OnWritten(bool /*ok*/) {}
  // The client has gone, or the call has been refused after its start. It may
  // come more than once.
  virtual void OnCancel() {}

  const grpc::ServerContext& context() const { return context_; }
  // The only request, or the last that was read.
  grpc::ByteBuffer& input() { return input_; }
  const grpc::ByteBuffer& input() const { return input_; }
  bool cancelled() const { return cancelled_; }

  // Frees the input. Read does so too.
  void DropInput();
  void Read();
  // OnWritten may be called before it returns.
  void Write(const grpc::ByteBuffer& message);
  // Sends a last message, with OK.
  void Reply(const grpc::ByteBuffer& message);
  // A call that has been refused ends with the reason for that instead.
  void Finish(const absl::Status& status);
  // Makes the operations under way fail. It must still be ended.
  void Cancel() { context_.TryCancel(); }

 private:
  using Reaction = void (Reactor::*)(bool);

  void Begin();
  void OnOnlyRequest(bool ok);
  void Start();
  absl::Status AdmitInput();
  void OnNextRequest(bool ok);
  void RefuseUpload(const absl::Status& status);
  void Refuse(const absl::Status& status);
  void OnRefused(bool /*ok*/) { OnCancel(); }

  Queue::Then Later(Reaction reaction);
  void React(Reaction reaction, bool ok);
  void OnDone(bool ok);
  void* LastTag();

  // It is first so that it goes last: the server then outlives all the rest.
  std::shared_ptr<void> queue_hold_;
  Setting setting_;
  std::shared_ptr<Reactor> until_ended_;
  std::optional<gate::Upload> upload_;
  grpc::ServerContext context_;
  Stream stream_{&context_};
  grpc::ByteBuffer input_;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> finished_ = false;
  // Whoever clears this starts the call, or ends it unstarted.
  std::atomic<bool> awaiting_request_ = true;

  std::mutex mutex_;
  bool started_ = false;
  std::vector<std::pair<Reaction, bool>> early_;
  absl::Status refusal_;
};

grpc::ByteBuffer Serialize(const google::protobuf::Message& message);

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_TRANSPORT_RPC_REACTOR_H_
