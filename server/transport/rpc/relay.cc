#include "server/transport/rpc/relay.h"

#include <atomic>
#include <utility>

#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/grpcpp.h"
#include "server/transport/rpc/queue.h"

namespace physd::rpc {

namespace {

// Copies nothing.
grpc::Slice IntoSlice(std::string bytes) {
  auto* owner = new std::string(std::move(bytes));
  return {owner->data(), owner->size(),
          [](void* owned) { delete static_cast<std::string*>(owned); }, owner};
}

class GrpcRelay final : public Relay,
                        public std::enable_shared_from_this<GrpcRelay> {
 public:
  explicit GrpcRelay(Queue& queue) : queue_(queue) {}

  void Begin(std::shared_ptr<grpc::Channel> channel, Request request) {
    path_ = request.path;
    if (!request.authorization.empty())
      context_.AddMetadata("authorization", request.authorization);
    if (request.deadline) context_.set_deadline(*request.deadline);
    // The headers then go with the message, and the start takes no tag.
    context_.set_initial_metadata_corked(true);
    stream_ = grpc::GenericStub(std::move(channel))
                  .PrepareCall(&context_, path_, queue_.events());
    stream_->StartCall(nullptr);
    // The in-process transport drops a unary reply that finds no read waiting.
    Read();
    const grpc::Slice message = IntoSlice(std::move(request.message));
    stream_->WriteLast(grpc::ByteBuffer(&message, 1), {},
                       queue_.Tag([self = shared_from_this()](bool /*ok*/) {}));
  }

  void Next(Take take) override {
    take_ = std::move(take);
    if (std::exchange(asked_, true)) {
      missing_ = 1;
      Read();
    } else {
      Meet();
    }
  }
  void Cancel() override { context_.TryCancel(); }
  const absl::Status& status() const override { return status_; }

 private:
  void Read() {
    stream_->Read(&response_, queue_.Tag([self = shared_from_this()](bool ok) {
      self->ended_ = !ok;
      self->Meet();
    }));
  }

  // A read is passed on once it has both finished and been asked for.
  void Meet() {
    if (--missing_ > 0) return;
    if (ended_) return Finish();
    grpc::Slice bytes;
    response_.DumpToSingleSlice(&bytes);
    response_.Clear();
    std::exchange(take_, nullptr)(std::string(bytes.begin(), bytes.end()));
  }

  void Finish() {
    stream_->Finish(
        &outcome_, queue_.Tag([self = shared_from_this()](bool /*ok*/) {
          self->status_ = {
              static_cast<absl::StatusCode>(self->outcome_.error_code()),
              self->outcome_.error_message()};
          std::exchange(self->take_, nullptr)(std::nullopt);
        }));
  }

  Queue& queue_;
  std::string path_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  grpc::ByteBuffer response_;
  Take take_;
  bool asked_ = false;
  bool ended_ = false;
  std::atomic<int> missing_ = 2;
  grpc::Status outcome_;
  absl::Status status_;
};

}  // namespace

std::shared_ptr<Relay> Relay::Start(Queue& queue,
                                    std::shared_ptr<grpc::Channel> channel,
                                    Request request) {
  const auto relay = std::make_shared<GrpcRelay>(queue);
  relay->Begin(std::move(channel), std::move(request));
  return relay;
}

}  // namespace physd::rpc
