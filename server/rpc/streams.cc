#include "server/rpc/streams.h"

#include <memory>
#include <string>
#include <vector>

#include "grpcpp/impl/codegen/proto_utils.h"

namespace physd::rpc {
namespace {

using SharedPacket = std::shared_ptr<const runtime::Packet>;

// The slice keeps the packet alive, and copies nothing.
grpc::Slice SliceOf(const SharedPacket& packet) {
  return {const_cast<char*>(packet->bytes.data()), packet->bytes.size(),
          [](void* owner) { delete static_cast<SharedPacket*>(owner); },
          new SharedPacket(packet)};
}

class WatchStream final : public grpc::ServerWriteReactor<grpc::ByteBuffer>,
                          public runtime::FeedWriter {
 public:
  // gRPC calls no reaction until the reactor has been returned to it.
  WatchStream(runtime::Host& host, grpc::ByteBuffer bytes) {
    v1::WatchWorldsRequest request;
    if (!grpc::SerializationTraits<v1::WatchWorldsRequest>::Deserialize(
             &bytes, &request)
             .ok()) {
      Finish(absl::InvalidArgumentError("the request cannot be parsed"));
      return;
    }
    auto feed = host.Watch(request, *this);
    if (feed.ok()) {
      feed_ = *std::move(feed);
    } else {
      Finish(feed.status());
    }
  }

  void Write(const runtime::Packets& packets) override {
    std::vector<grpc::Slice> slices;
    slices.reserve(packets.size());
    for (const SharedPacket& packet : packets)
      slices.push_back(SliceOf(packet));
    grpc::ByteBuffer(slices.data(), slices.size()).Swap(&message_);
    StartWrite(&message_);
  }

  void Finish(const absl::Status& status) override {
    ServerWriteReactor::Finish(ToGrpc(status));
  }

  void OnWriteDone(bool ok) override {
    message_.Clear();
    feed_->WriteDone(ok);
  }

  void OnCancel() override {
    if (feed_ != nullptr) feed_->End(absl::CancelledError());
  }

  void OnDone() override { delete this; }

 private:
  std::shared_ptr<runtime::Feed> feed_;
  grpc::ByteBuffer message_;
};

class ImportStream final
    : public grpc::ServerWriteReactor<v1::ImportSceneResponse> {
 public:
  ImportStream(runtime::Host& host, grpc::CallbackServerContext& context,
               const v1::ImportSceneRequest& request) {
    host.Serve(request, responses_,
               {.cancelled = [&context] { return context.IsCancelled(); },
                .finish =
                    [this](const absl::Status& status) {
                      status.ok() ? WriteNext() : Finish(ToGrpc(status));
                    }});
  }

  void OnWriteDone(bool ok) override {
    ok ? WriteNext() : Finish(grpc::Status::CANCELLED);
  }

  void OnDone() override { delete this; }

 private:
  void WriteNext() {
    if (next_ == responses_.size()) return Finish(grpc::Status::OK);
    StartWrite(&responses_[next_++]);
  }

  std::vector<v1::ImportSceneResponse> responses_;
  size_t next_ = 0;
};

}  // namespace

// The two libraries number their codes alike.
grpc::Status ToGrpc(const absl::Status& status) {
  // The message travels in a header, and clients take only 8 KiB of those.
  constexpr size_t kLongestMessage = 2000;
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(status.message().substr(0, kLongestMessage))};
}

grpc::ServerWriteReactor<grpc::ByteBuffer>* StartWatch(
    runtime::Host& host, const grpc::ByteBuffer& request) {
  return new WatchStream(host, request);
}

grpc::ServerWriteReactor<v1::ImportSceneResponse>* StartImport(
    runtime::Host& host, grpc::CallbackServerContext& context,
    const v1::ImportSceneRequest& request) {
  return new ImportStream(host, context, request);
}

}  // namespace physd::rpc
