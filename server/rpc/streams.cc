#include "server/rpc/streams.h"

#include <array>
#include <memory>
#include <string>

#include "google/protobuf/io/coded_stream.h"
#include "grpcpp/impl/codegen/proto_utils.h"

namespace physd::rpc {

namespace {

using runtime::Packet;
using SharedPacket = std::shared_ptr<const Packet>;

// The slice keeps the packet alive, and copies nothing.
grpc::Slice SliceOf(const SharedPacket& packet) {
  return {const_cast<char*>(packet->bytes.data()), packet->bytes.size(),
          [](void* owner) { delete static_cast<SharedPacket*>(owner); },
          new SharedPacket(packet)};
}

// What goes before a field's bytes on the wire.
std::string FieldHeader(uint32_t number, size_t size) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kLengthDelimited = 2;
  std::array<uint8_t, 16> bytes;
  uint8_t* end = CodedOutputStream::WriteTagToArray(
      number << 3 | kLengthDelimited, bytes.data());
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(size, end)};
}

static_assert(int{v1::WatchWorldsResponse::kFramePartFieldNumber} ==
                  v1::ExchangeResponse::kFramePartFieldNumber &&
              int{v1::WatchWorldsResponse::kFramePartFieldNumber} ==
                  v1::RecordWorldResponse::kPartFieldNumber);

std::string WatchHeader(const Packet& packet) {
  using Response = v1::WatchWorldsResponse;
  return FieldHeader(packet.kind == Packet::Kind::kPart
                         ? Response::kFramePartFieldNumber
                         : Response::kFramesFieldNumber,
                     packet.bytes.size());
}

std::string ExchangeHeader(const Packet& packet) {
  if (packet.kind == Packet::Kind::kPart) return WatchHeader(packet);
  const std::string inner = FieldHeader(packet.kind == Packet::Kind::kReply
                                            ? v1::Output::kReplyFieldNumber
                                            : v1::Output::kFrameFieldNumber,
                                        packet.bytes.size());
  return FieldHeader(v1::ExchangeResponse::kOutputsFieldNumber,
                     inner.size() + packet.bytes.size()) +
         inner;
}

template <typename Message>
absl::Status Parse(grpc::ByteBuffer& bytes, Message& message) {
  return grpc::SerializationTraits<Message>::Deserialize(&bytes, &message).ok()
             ? absl::OkStatus()
             : absl::InvalidArgumentError("the request cannot be parsed");
}

// gRPC calls no reaction until the reactor has been returned to it.
template <typename Reactor, std::string (*kHeaderOf)(const Packet&)>
class FeedStream : public Reactor, public runtime::FeedWriter {
 public:
  void Write(const runtime::Packets& packets) override {
    std::vector<grpc::Slice> slices;
    slices.reserve(2 * packets.size());
    for (const SharedPacket& packet : packets) {
      if (packet->kind == Packet::Kind::kHeartbeat) continue;
      // Freeing a reply may start a read, which must not happen inside gRPC.
      const bool copied = packet->kind == Packet::Kind::kReply;
      slices.emplace_back(copied ? kHeaderOf(*packet) + packet->bytes
                                 : kHeaderOf(*packet));
      if (!copied) slices.push_back(SliceOf(packet));
    }
    grpc::ByteBuffer(slices.data(), slices.size()).Swap(&message_);
    packets_ = packets;
    this->StartWrite(&message_);
  }

  void Finish(const absl::Status& status) override {
    Reactor::Finish(ToGrpc(status));
  }

  void OnWriteDone(bool ok) override {
    message_.Clear();
    packets_.clear();
    feed->WriteDone(ok);
  }
  void OnCancel() override {
    if (feed != nullptr) feed->End(absl::CancelledError());
  }
  void OnDone() override { delete this; }

  std::shared_ptr<runtime::Feed> feed;

 private:
  grpc::ByteBuffer message_;
  runtime::Packets packets_;
};

template <typename Request>
grpc::ServerWriteReactor<grpc::ByteBuffer>* StartFeed(runtime::Host& host,
                                                      grpc::ByteBuffer bytes) {
  auto* stream =
      new FeedStream<grpc::ServerWriteReactor<grpc::ByteBuffer>, WatchHeader>;
  Request request;
  const absl::Status parsed = Parse(bytes, request);
  const auto feed = parsed.ok() ? host.Stream(request, *stream) : parsed;
  if (feed.ok()) {
    stream->feed = *feed;
  } else {
    stream->Finish(feed.status());
  }
  return stream;
}

class ExchangeStream final
    : public FeedStream<
          grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>,
          ExchangeHeader> {
 public:
  explicit ExchangeStream(runtime::Host& host) {
    StartRead(&input_);
    exchange_ = host.StartExchange(*this, [this] { StartRead(&input_); });
    feed = exchange_->feed().shared_from_this();
    host.EndAtClose(feed);
  }

  void OnReadDone(bool ok) override {
    if (!ok) return exchange_->EndInputs();
    // A batch is hundreds of small messages.
    const auto arena = std::make_shared<google::protobuf::Arena>();
    auto* request = google::protobuf::Arena::CreateMessage<v1::ExchangeRequest>(
        arena.get());
    const size_t bytes = input_.Length();
    const absl::Status parsed = Parse(input_, *request);
    parsed.ok() ? exchange_->Take({arena, request}, bytes) : feed->End(parsed);
  }

  void Finish(const absl::Status& status) override {
    exchange_->StopReading();
    FeedStream::Finish(status);
  }

 private:
  std::shared_ptr<runtime::Exchange> exchange_;
  grpc::ByteBuffer input_;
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
  return StartFeed<v1::WatchWorldsRequest>(host, request);
}

grpc::ServerWriteReactor<grpc::ByteBuffer>* StartRecording(
    runtime::Host& host, const grpc::ByteBuffer& request) {
  return StartFeed<v1::RecordWorldRequest>(host, request);
}

grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>* StartExchange(
    runtime::Host& host) {
  return new ExchangeStream(host);
}

}  // namespace physd::rpc
