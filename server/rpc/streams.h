// The streaming calls. Each reactor deletes itself when its call is over. They
// work on bytes, so that frames are not serialised again for each stream.
#ifndef PHYSD_SERVER_RPC_STREAMS_H_
#define PHYSD_SERVER_RPC_STREAMS_H_

#include <utility>
#include <vector>

#include "grpcpp/grpcpp.h"
#include "server/rpc/gate.h"

namespace physd::rpc {

using WriteReactor = grpc::ServerWriteReactor<grpc::ByteBuffer>;
using TwoWayReactor =
    grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>;

WriteReactor* StartWatch(const Gate& gate,
                         const grpc::CallbackServerContext& context,
                         const grpc::ByteBuffer& request);
WriteReactor* StartRecording(const Gate& gate,
                             const grpc::CallbackServerContext& context,
                             const grpc::ByteBuffer& request);
TwoWayReactor* StartExchange(const Gate& gate,
                             const grpc::CallbackServerContext& context);

// A call that is answered in parts, all made before the first is sent.
class PartsStream final : public WriteReactor {
 public:
  template <typename Request, typename Response>
  static PartsStream* Start(const Gate& gate, const char* method,
                            grpc::CallbackServerContext& context,
                            const grpc::ByteBuffer& request) {
    auto* stream = new PartsStream(gate, method);
    gate.Serve<Request, std::vector<Response>>(
        context, request,
        [stream](const absl::Status& status, std::vector<Response>& responses) {
          if (!status.ok()) return stream->End(status);
          for (const Response& response : std::exchange(responses, {}))
            stream->parts_.push_back(Serialize(response));
          stream->WriteNext();
        });
    return stream;
  }

  void OnWriteDone(bool ok) override {
    ok ? WriteNext() : End(absl::CancelledError());
  }
  void OnDone() override { delete this; }

 private:
  PartsStream(const Gate& gate, const char* method)
      : gate_(gate), method_(method) {}

  void WriteNext() {
    next_ == parts_.size() ? End(absl::OkStatus())
                           : StartWrite(&parts_[next_++]);
  }
  void End(const absl::Status& status) {
    Finish(gate_.Conclude(method_, status));
  }

  const Gate& gate_;
  const char* method_;
  std::vector<grpc::ByteBuffer> parts_;
  size_t next_ = 0;
};

}  // namespace physd::rpc

#endif  // PHYSD_SERVER_RPC_STREAMS_H_
