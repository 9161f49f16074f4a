#include "server/http/relay.h"

#include <utility>

#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"

namespace physd::http {

namespace {

class GrpcRelay final
    : public Relay,
      public grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  explicit GrpcRelay(std::shared_ptr<grpc::Channel> channel)
      : stub_(std::move(channel)) {}

  void Begin(std::shared_ptr<GrpcRelay> self, const std::string& path,
             const std::string& authorization, const grpc::Slice& message) {
    self_ = std::move(self);
    path_ = path;
    request_ = grpc::ByteBuffer(&message, 1);
    if (!authorization.empty())
      context_.AddMetadata("authorization", authorization);
    stub_.PrepareBidiStreamingCall(&context_, path_, {}, this);
    StartWriteLast(&request_, {});
    // Reads are started from outside the reactions.
    AddHold();
    StartCall();
  }

  void Next(Take take) override {
    take_ = std::move(take);
    StartRead(&response_);
  }
  void Cancel() override { context_.TryCancel(); }
  const absl::Status& status() const override { return status_; }

  void OnReadDone(bool ok) override {
    if (!ok) return RemoveHold();
    grpc::Slice bytes;
    response_.DumpToSingleSlice(&bytes);
    std::exchange(take_, nullptr)(std::string(bytes.begin(), bytes.end()));
  }

  void OnDone(const grpc::Status& status) override {
    const std::shared_ptr<GrpcRelay> last = std::move(self_);
    status_ = {static_cast<absl::StatusCode>(status.error_code()),
               status.error_message()};
    std::exchange(take_, nullptr)(std::nullopt);
  }

 private:
  std::shared_ptr<GrpcRelay> self_;
  grpc::GenericStub stub_;
  std::string path_;
  grpc::ClientContext context_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
  Take take_;
  absl::Status status_;
};

}  // namespace

std::shared_ptr<Relay> Relay::Start(std::shared_ptr<grpc::Channel> channel,
                                    const std::string& path,
                                    const std::string& authorization,
                                    const std::string& message) {
  const auto relay = std::make_shared<GrpcRelay>(std::move(channel));
  relay->Begin(relay, path, authorization, grpc::Slice(message));
  return relay;
}

}  // namespace physd::http
