// The streaming calls. Each reactor deletes itself when its call is over.
#ifndef PHYSD_SERVER_RPC_STREAMS_H_
#define PHYSD_SERVER_RPC_STREAMS_H_

#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "grpcpp/grpcpp.h"
#include "server/runtime/host.h"

namespace physd::rpc {

grpc::Status ToGrpc(const absl::Status& status);

// These work on bytes, so that frames are not serialised again for each stream.
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartWatch(
    runtime::Host& host, const grpc::ByteBuffer& request);
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartRecording(
    runtime::Host& host, const grpc::ByteBuffer& request);
grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* StartExchange(
    runtime::Host& host);

// A call that is answered in parts, all made before the first is sent.
template <typename Response>
class PartsStream final : public grpc::ServerWriteReactor<Response> {
 public:
  template <typename Request>
  PartsStream(runtime::Host& host, grpc::CallbackServerContext& context,
              const Request& request) {
    host.Serve(request, responses_,
               {.cancelled = [&context] { return context.IsCancelled(); },
                .finish =
                    [this](const absl::Status& status) {
                      status.ok() ? WriteNext() : this->Finish(ToGrpc(status));
                    }});
  }

  void OnWriteDone(bool ok) override {
    ok ? WriteNext() : this->Finish(grpc::Status::CANCELLED);
  }
  void OnDone() override { delete this; }

 private:
  void WriteNext() {
    if (next_ == responses_.size()) return this->Finish(grpc::Status::OK);
    this->StartWrite(&responses_[next_++]);
  }

  std::vector<Response> responses_;
  size_t next_ = 0;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_RPC_STREAMS_H_
