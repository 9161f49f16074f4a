#include "server/transport/rpc/streams.h"

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/codec/wire_fields.h"
#include "server/transport/rpc/gated_call.h"

namespace physd::rpc {

namespace {

using server::FieldHeader;
using server::Packet;
using SharedPacket = std::shared_ptr<const Packet>;

// The slice keeps the packet alive, and copies nothing.
grpc::Slice SliceOf(const SharedPacket& packet) {
  return {const_cast<char*>(packet->bytes.data()), packet->bytes.size(),
          [](void* owner) { delete static_cast<SharedPacket*>(owner); },
          new SharedPacket(packet)};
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

template <std::string (*kHeaderOf)(const Packet&)>
class OutboxStream : public GatedCall, public server::StreamWriter {
 public:
  using GatedCall::GatedCall;

  void Write(const server::Packets& packets) override {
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
    packets_ = packets;
    Reactor::Write(grpc::ByteBuffer(slices.data(), slices.size()));
  }

  void Finish(const absl::Status& status) override { Reactor::Finish(status); }

  void Abort() override { Cancel(); }
  std::string peer() const override { return context().peer(); }

 protected:
  std::shared_ptr<server::Outbox> outbox;

 private:
  void OnWritten(bool ok) override {
    packets_.clear();
    outbox->WriteDone(ok);
  }
  void OnCancel() override {
    if (outbox != nullptr) outbox->End(absl::CancelledError());
  }

  server::Packets packets_;
};

template <typename Request>
class OneWayStream final : public OutboxStream<WatchHeader> {
 public:
  using OutboxStream::OutboxStream;

 private:
  void Schedule(const std::function<void()>& start) override {
    gate.WhenParsable(input(), start);
  }

  void OnStart() override {
    const absl::StatusOr<std::shared_ptr<server::Outbox>> opened = Open();
    DropInput();
    if (!opened.ok()) return Finish(opened.status());
    outbox = *opened;
  }

  absl::StatusOr<std::shared_ptr<server::Outbox>> Open() {
    // The largest that can be valid is smaller.
    constexpr size_t kLargestRequestMib = 4;
    if (input().Length() > kLargestRequestMib << 20)
      return absl::ResourceExhaustedError(absl::StrCat(
          "a stream's request may take at most ", kLargestRequestMib, " MiB"));
    const auto request = gate.Parse<Request>(input());
    if (!request.ok()) return request.status();
    PHYSD_RETURN_IF_ERROR(server::Authorize(grant(), **request));
    return gate.host().Stream(**request, *this);
  }
};

class ExchangeStream final : public OutboxStream<ExchangeHeader> {
 public:
  using OutboxStream::OutboxStream;

  void Finish(const absl::Status& status) override {
    exchange_->StopReading();
    OutboxStream::Finish(status);
  }

 private:
  void OnStart() override {
    const auto exchange =
        gate.host().StartExchange(grant(), *this, [this] { Read(); });
    if (!exchange.ok()) return OutboxStream::Finish(exchange.status());
    exchange_ = *exchange;
    outbox = exchange_->outbox().shared_from_this();
    Read();
    gate.host().EndAtClose(outbox);
  }

  // The stream may have ended by the time that a large request is parsed.
  void OnRead(bool ok) override {
    if (!ok) return exchange_->EndInputs();
    gate.WhenParsable(input(), [this, self = shared_from_this()] {
      const auto request = gate.Parse<v1::ExchangeRequest>(input());
      request.ok() ? exchange_->Take(*request, input().Length())
                   : outbox->End(request.status());
    });
  }

  std::shared_ptr<server::ExchangeSession> exchange_;
};

}  // namespace

std::shared_ptr<Reactor> MakeWatch(const Gate& gate, const char* method) {
  return std::make_shared<OneWayStream<v1::WatchWorldsRequest>>(gate, method);
}

std::shared_ptr<Reactor> MakeRecording(const Gate& gate, const char* method) {
  return std::make_shared<OneWayStream<v1::RecordWorldRequest>>(gate, method);
}

std::shared_ptr<Reactor> MakeExchange(const Gate& gate, const char* method) {
  return std::make_shared<ExchangeStream>(gate, method);
}

}  // namespace physd::rpc
