#include "server/transport/rpc/reactor.h"

#include <chrono>
#include <utility>

#include "grpcpp/impl/codegen/proto_utils.h"
#include "server/base/error_details.h"
#include "server/transport/gate/port_call.h"
#include "server/transport/rpc/peers.h"

namespace physd::rpc {

namespace {

// The two libraries number their codes alike.
grpc::Status ToGrpc(const absl::Status& status) {
  const std::string message = gate::MessageOf(status);
  return {static_cast<grpc::StatusCode>(status.code()), message,
          server::StatusDetails(status, message)};
}

}  // namespace

void Reactor::Await(const Setting& setting, Ask ask,
                    std::function<void()> taken) {
  setting_ = setting;
  Queue& queue = *setting.queue;
  queue_hold_ = queue.Hold();
  void* const done = queue.Tag([self = shared_from_this()](bool ok) {
    // Work that OnStart has begun sees this before OnCancel may come.
    self->cancelled_ = self->context_.IsCancelled();
    self->React(&Reactor::OnDone, ok);
  });
  context_.AsyncNotifyWhenDone(done);
  ask(&context_, &stream_,
      queue.Tag(
          [self = shared_from_this(), done, taken = std::move(taken)](bool ok) {
            if (!ok) return self->setting_.queue->Drop(done);
            self->Begin();
            taken();
          }));
}

// Only the headers have come.
void Reactor::Begin() {
  const std::shared_ptr<Reactor> self = shared_from_this();
  until_ended_ = self;
  const absl::Status admitted = Admit();
  awaiting_request_ = admitted.ok() && !setting_.many_requests;
  using Kind = gate::Uploads::Kind;
  upload_.emplace(*setting_.uploads, ConnectionKey(context_.peer()),
                  IsPublic() || !admitted.ok() ? Kind::kNoToken
                  : setting_.many_requests     ? Kind::kStream
                                               : Kind::kRequest,
                  [weak = weak_from_this()](const absl::Status& status) {
                    if (const std::shared_ptr<Reactor> call = weak.lock())
                      call->RefuseUpload(status);
                  });
  if (!admitted.ok()) return Finish(admitted);
  if (setting_.many_requests) return Start();
  setting_.queue->Try([&](void* tag) { stream_.Read(&input_, tag); },
                      [self](bool ok) { self->OnOnlyRequest(ok); });
}

void Reactor::OnOnlyRequest(bool ok) {
  if (!awaiting_request_.exchange(false)) return;
  const absl::Status status =
      ok ? AdmitInput()
         : absl::CancelledError("the call ended before its request had come");
  if (!status.ok()) return Finish(status);
  Schedule([self = shared_from_this()] { self->Start(); });
}

void Reactor::Start() {
  OnStart();
  std::unique_lock lock(mutex_);
  started_ = true;
  lock.unlock();
  for (const auto& [reaction, ok] : early_) (this->*reaction)(ok);
}

absl::Status Reactor::AdmitInput() {
  absl::Status status = Admit();
  if (status.ok())
    status = upload_->Hold(input_.Length(), setting_.many_requests);
  if (!status.ok()) input_.Clear();
  return status;
}

void Reactor::OnNextRequest(bool ok) {
  if (const absl::Status status = ok ? AdmitInput() : absl::OkStatus();
      !status.ok())
    return Refuse(status);
  std::unique_lock lock(mutex_);
  const bool refused = !refusal_.ok();
  lock.unlock();
  refused ? OnCancel() : OnRead(ok);
}

// A single request that has come whole in the meantime is served.
void Reactor::RefuseUpload(const absl::Status& status) {
  if (awaiting_request_.exchange(false)) return Finish(status);
  if (!setting_.many_requests) return;
  Refuse(status);
  // The status waits behind any reply that the client does not read, and the
  // upload would go on meanwhile.
  setting_.queue->After(std::chrono::milliseconds(100),
                        [self = shared_from_this()](bool /*ok*/) {
                          if (!self->finished_) self->context_.TryCancel();
                        });
}

void Reactor::Refuse(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  if (!refusal_.ok()) return;
  refusal_ = status;
  lock.unlock();
  React(&Reactor::OnRefused, true);
}

Queue::Then Reactor::Later(Reaction reaction) {
  return [self = shared_from_this(), reaction](bool ok) {
    self->React(reaction, ok);
  };
}

void Reactor::React(Reaction reaction, bool ok) {
  std::unique_lock lock(mutex_);
  if (!started_) return early_.push_back({reaction, ok});
  lock.unlock();
  (this->*reaction)(ok);
}

void Reactor::OnDone(bool /*ok*/) {
  if (cancelled_) OnCancel();
}

void Reactor::DropInput() {
  input_.Clear();
  upload_->Release();
}

void Reactor::Read() {
  DropInput();
  stream_.Read(&input_, setting_.queue->Tag(Later(&Reactor::OnNextRequest)));
}

void Reactor::Write(const grpc::ByteBuffer& message) {
  const std::shared_ptr<Reactor> self = shared_from_this();
  if (const absl::Status status = Admit(); !status.ok()) {
    Refuse(status);
    return React(&Reactor::OnWritten, false);
  }
  upload_->CountSent(message.Length());
  setting_.queue->Try([&](void* tag) { stream_.Write(message, tag); },
                      Later(&Reactor::OnWritten));
}

void* Reactor::LastTag() {
  finished_ = true;
  return setting_.queue->Tag([self = std::move(until_ended_)](bool /*ok*/) {});
}

void Reactor::Reply(const grpc::ByteBuffer& message) {
  OnEnd(absl::OkStatus());
  upload_->CountSent(message.Length());
  stream_.WriteAndFinish(message, {}, grpc::Status::OK, LastTag());
}

void Reactor::Finish(const absl::Status& status) {
  std::unique_lock lock(mutex_);
  const absl::Status outcome = refusal_.ok() ? status : refusal_;
  lock.unlock();
  OnEnd(outcome);
  stream_.Finish(ToGrpc(outcome), LastTag());
}

grpc::ByteBuffer Serialize(const google::protobuf::Message& message) {
  grpc::ByteBuffer bytes;
  bool owned = false;
  grpc::SerializationTraits<google::protobuf::Message>::Serialize(
      message, &bytes, &owned);
  return bytes;
}

}  // namespace physd::rpc
