#include "server/transport/gate/streams.h"

#include <memory>
#include <string>

#include "absl/strings/str_cat.h"
#include "server/codec/wire_fields.h"
#include "server/service/host.h"

namespace physd::gate {

namespace {

using server::FieldHeader;
using server::Packet;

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

// Joins a call to the outbox that its worlds fill.
class OutboxHandler : public Handler, public server::StreamWriter {
 public:
  OutboxHandler(const Setting& setting, PortCall::HeaderOf header_of)
      : Handler(setting), header_of_(header_of) {}

  void Write(const server::Packets& packets) final {
    packets_ = packets;
    call.Write(packets, header_of_);
  }
  void Finish(const absl::Status& status) override { call.Finish(status); }
  void Abort() final { call.Abort(); }
  std::string peer() const final { return call.peer(); }

 protected:
  // Sets `outbox`, unless it fails.
  virtual absl::Status Open() = 0;

  std::shared_ptr<server::Outbox> outbox;

 private:
  void OnStart() final {
    if (const absl::Status status = Open(); !status.ok()) call.Finish(status);
  }
  void OnWritten(bool ok) final {
    packets_.clear();
    outbox->WriteDone(ok);
  }
  void OnCancel() final {
    if (outbox != nullptr) outbox->End(absl::CancelledError());
  }

  const PortCall::HeaderOf header_of_;
  // Replies count against their stream until they have been sent.
  server::Packets packets_;
};

template <typename Request>
class OneWayHandler final : public OutboxHandler {
 public:
  explicit OneWayHandler(const Setting& setting)
      : OutboxHandler(setting, WatchHeader) {}

 private:
  absl::Status Open() override {
    // The largest that can be valid is smaller.
    constexpr size_t kLargestRequestMib = 4;
    if (call.input_size() > kLargestRequestMib << 20)
      return absl::ResourceExhaustedError(absl::StrCat(
          "a stream's request may take at most ", kLargestRequestMib, " MiB"));
    const auto request = ParseAndAuthorize<Request>();
    call.DropInput();
    if (!request.ok()) return request.status();
    const auto opened = gate.host().Stream(**request, *this);
    if (opened.ok()) outbox = *opened;
    return opened.status();
  }
};

class ExchangeHandler final : public OutboxHandler {
 public:
  explicit ExchangeHandler(const Setting& setting)
      : OutboxHandler(setting, ExchangeHeader) {}

  void Finish(const absl::Status& status) override {
    exchange_->StopReading();
    OutboxHandler::Finish(status);
  }

 private:
  absl::Status Open() override {
    const auto exchange =
        gate.host().StartExchange(grant(), *this, [this] { call.Read(); });
    if (!exchange.ok()) return exchange.status();
    exchange_ = *exchange;
    outbox = exchange_->outbox().shared_from_this();
    call.Read();
    gate.host().EndAtClose(outbox);
    return absl::OkStatus();
  }

  // The stream may have ended by the time that a large request is parsed.
  void OnRead(bool ok) override {
    if (!ok) return exchange_->EndInputs();
    gate.WhenParsable(call.input_size(), [this, kept = call.KeepAlive()] {
      const auto request = Parse<v1::ExchangeRequest>();
      request.ok() ? exchange_->Take(*request, call.input_size())
                   : outbox->End(request.status());
    });
  }

  std::shared_ptr<server::ExchangeSession> exchange_;
};

}  // namespace

std::unique_ptr<Handler> MakeWatchHandler(const Handler::Setting& setting) {
  return std::make_unique<OneWayHandler<v1::WatchWorldsRequest>>(setting);
}

std::unique_ptr<Handler> MakeRecordingHandler(const Handler::Setting& setting) {
  return std::make_unique<OneWayHandler<v1::RecordWorldRequest>>(setting);
}

std::unique_ptr<Handler> MakeExchangeHandler(const Handler::Setting& setting) {
  return std::make_unique<ExchangeHandler>(setting);
}

}  // namespace physd::gate
