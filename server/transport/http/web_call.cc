#include "server/transport/http/web_call.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/transport/gate/methods.h"

namespace physd::http {

namespace {

std::string JoinPackets(const server::Packets& packets,
                        gate::PortCall::HeaderOf header_of) {
  std::string message;
  for (const auto& packet : packets) {
    if (packet->kind != server::Packet::Kind::kHeartbeat)
      absl::StrAppend(&message, header_of(*packet), packet->bytes);
  }
  return message;
}

}  // namespace

WebCall::WebCall(const gate::Gate& gate, const gate::Method& method,
                 Setting setting)
    : setting_(std::move(setting)),
      gate_(gate),
      handler_(method.NewHandler(gate, *this)) {}

WebCall::~WebCall() = default;

void WebCall::Start() {
  if (const absl::Status admitted = handler_->Admit(); !admitted.ok())
    return End(admitted);
  until_ended_ = shared_from_this();
  gate_.WhenParsable(input_size(), [self = until_ended_] {
    self->handler_->OnStart();
    self->setting_.post([self] { self->OnStarted(); });
  });
}

void WebCall::OnStarted() {
  started_ = true;
  for (const Task& task : std::exchange(after_start_, {})) task();
}

void WebCall::Post(Task task) {
  // The task may end the call before `post` has returned.
  const std::shared_ptr<WebCall> self = shared_from_this();
  setting_.post([self, task = std::move(task)]() mutable {
    self->started_ ? task() : self->after_start_.push_back(std::move(task));
  });
}

void WebCall::Next(Take take) {
  take_ = std::move(take);
  if (!output_) EndWrite(/*ok=*/!cancelled_);
  Deliver();
}

void WebCall::Stop(const absl::Status& reason) {
  if (outcome_) return;
  outcome_ = reason;
  cancelled_ = true;
  output_.reset();
  Deliver();
  Post([this] {
    handler_->OnCancel();
    EndWrite(false);
  });
}

absl::Status WebCall::status() const {
  absl::Status status(outcome_->code(), gate::MessageOf(*outcome_));
  outcome_->ForEachPayload(
      [&](absl::string_view type, const absl::Cord& payload) {
        status.SetPayload(type, payload);
      });
  return status;
}

void WebCall::DropInput() {
  std::string().swap(setting_.request);
  setting_.upload->Release();
}

void WebCall::Read() {
  Post([this] {
    const bool ok = !std::exchange(request_was_read_, true) && !outcome_;
    if (!ok) DropInput();
    handler_->OnRead(ok);
  });
}

// The bytes are joined on the port's thread, since a world's may be calling.
void WebCall::Write(const server::Packets& packets, HeaderOf header_of) {
  Post([this, packets, header_of] {
    BeginWrite(JoinPackets(packets, header_of));
  });
}

void WebCall::BeginWrite(std::string message) {
  writing_ = true;
  if (const absl::Status admitted = handler_->Admit(); !admitted.ok())
    Stop(admitted);
  if (outcome_) return EndWrite(false);
  output_ = std::move(message);
  Deliver();
}

void WebCall::EndWrite(bool ok) {
  if (std::exchange(writing_, false)) handler_->OnWritten(ok);
}

void WebCall::Abort() {
  Post([this] {
    output_.reset();
    EndWrite(false);
  });
}

void WebCall::Reply(const google::protobuf::Message& response) {
  Post([this, message = response.SerializeAsString()]() mutable {
    DropInput();
    if (!outcome_) output_ = std::move(message);
    End(absl::OkStatus());
  });
}

void WebCall::Finish(const absl::Status& status) {
  Post([this, status] { End(status); });
}

void WebCall::End(const absl::Status& status) {
  if (!outcome_) outcome_ = status;
  handler_->CountEnd(*outcome_);
  Deliver();
  until_ended_.reset();
}

void WebCall::Deliver() {
  if (take_ && (output_ || outcome_))
    std::exchange(take_, nullptr)(std::exchange(output_, std::nullopt));
}

}  // namespace physd::http
