#include "server/rpc/streams.h"

#include <array>
#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "google/protobuf/io/coded_stream.h"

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

// gRPC calls no reaction until the reactor has been returned to it.
template <typename Reactor, std::string (*kHeaderOf)(const Packet&)>
class FeedStream : public Reactor, public runtime::FeedWriter {
 public:
  FeedStream(const Gate& gate, const char* method)
      : gate(gate), method_(method) {}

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
    Reactor::Finish(gate.Conclude(method_, status));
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

  const Gate& gate;
  std::shared_ptr<runtime::Feed> feed;

 private:
  const char* method_;
  grpc::ByteBuffer message_;
  runtime::Packets packets_;
};

template <typename Request>
absl::StatusOr<std::shared_ptr<runtime::Feed>> OpenFeed(
    const Gate& gate, const grpc::CallbackServerContext& context,
    const grpc::ByteBuffer& bytes, runtime::FeedWriter& writer) {
  // It is parsed on gRPC's thread. The largest that can be valid is smaller.
  constexpr size_t kLargestRequestMib = 4;
  const absl::StatusOr<const access::Grant*> grant = gate.Authenticate(context);
  if (!grant.ok()) return grant.status();
  if (bytes.Length() > kLargestRequestMib << 20)
    return absl::ResourceExhaustedError(absl::StrCat(
        "a stream's request may take at most ", kLargestRequestMib, " MiB"));
  const auto request = gate.Parse<Request>(bytes);
  if (!request.ok()) return request.status();
  PHYSD_RETURN_IF_ERROR(access::Authorize(**grant, **request));
  return gate.host().Stream(**request, writer);
}

template <typename Request>
WriteReactor* StartFeed(const Gate& gate, const char* method,
                        const grpc::CallbackServerContext& context,
                        const grpc::ByteBuffer& bytes) {
  auto* stream = new FeedStream<WriteReactor, WatchHeader>(gate, method);
  const auto feed = OpenFeed<Request>(gate, context, bytes, *stream);
  if (feed.ok()) {
    stream->feed = *feed;
  } else {
    stream->Finish(feed.status());
  }
  return stream;
}

class ExchangeStream final : public FeedStream<TwoWayReactor, ExchangeHeader> {
 public:
  ExchangeStream(const Gate& gate, const grpc::CallbackServerContext& context)
      : FeedStream(gate, "Exchange") {
    const absl::StatusOr<const access::Grant*> grant =
        gate.Authenticate(context);
    const auto exchange =
        grant.ok() ? gate.host().StartExchange(**grant, *this,
                                               [this] { StartRead(&input_); })
                   : grant.status();
    if (!exchange.ok()) {
      FeedStream::Finish(exchange.status());
      return;
    }
    exchange_ = *exchange;
    feed = exchange_->feed().shared_from_this();
    StartRead(&input_);
    gate.host().EndAtClose(feed);
  }

  // The stream may have gone by the time that a large request is parsed.
  void OnReadDone(bool ok) override {
    if (!ok) return exchange_->EndInputs();
    gate.WhenParsable(
        input_, [gate = gate, exchange = exchange_, bytes = input_] {
          const auto request = gate.Parse<v1::ExchangeRequest>(bytes);
          request.ok() ? exchange->Take(*request, bytes.Length())
                       : exchange->feed().End(request.status());
        });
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

WriteReactor* StartWatch(const Gate& gate,
                         const grpc::CallbackServerContext& context,
                         const grpc::ByteBuffer& request) {
  return StartFeed<v1::WatchWorldsRequest>(gate, "WatchWorlds", context,
                                           request);
}

WriteReactor* StartRecording(const Gate& gate,
                             const grpc::CallbackServerContext& context,
                             const grpc::ByteBuffer& request) {
  return StartFeed<v1::RecordWorldRequest>(gate, "RecordWorld", context,
                                           request);
}

TwoWayReactor* StartExchange(const Gate& gate,
                             const grpc::CallbackServerContext& context) {
  return new ExchangeStream(gate, context);
}

}  // namespace physd::rpc
