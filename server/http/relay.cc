#include "server/http/relay.h"

#include <atomic>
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
    // The in-process transport drops a unary reply that finds no read waiting.
    StartRead(&response_);
    // Later reads are started from outside the reactions.
    AddHold();
    StartCall();
  }

  void Next(Take take) override {
    take_ = std::move(take);
    if (std::exchange(asked_, true)) {
      missing_ = 1;
      StartRead(&response_);
    } else {
      Meet();
    }
  }
  void Cancel() override { context_.TryCancel(); }
  const absl::Status& status() const override { return status_; }

  void OnReadDone(bool ok) override {
    ended_ = !ok;
    Meet();
  }

  void OnDone(const grpc::Status& status) override {
    const std::shared_ptr<GrpcRelay> last = std::move(self_);
    status_ = {static_cast<absl::StatusCode>(status.error_code()),
               status.error_message()};
    std::exchange(take_, nullptr)(std::nullopt);
  }

 private:
  // A read is passed on once it has both finished and been asked for.
  void Meet() {
    if (--missing_ > 0) return;
    if (ended_) return RemoveHold();
    grpc::Slice bytes;
    response_.DumpToSingleSlice(&bytes);
    std::exchange(take_, nullptr)(std::string(bytes.begin(), bytes.end()));
  }

  std::shared_ptr<GrpcRelay> self_;
  grpc::GenericStub stub_;
  std::string path_;
  grpc::ClientContext context_;
  grpc::ByteBuffer request_;
  grpc::ByteBuffer response_;
  Take take_;
  bool asked_ = false;
  bool ended_ = false;
  std::atomic<int> missing_ = 2;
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
