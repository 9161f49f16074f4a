#include "server/rpc/reactor.h"

#include <utility>

namespace physd::rpc {

void Reactor::Await(Queue& queue, Ask ask, std::function<void()> taken) {
  queue_ = &queue;
  void* const done = queue.Tag(Later(&Reactor::OnDone));
  context_.AsyncNotifyWhenDone(done);
  ask(&context_, &input_, &stream_,
      queue.Tag(
          [self = shared_from_this(), done, taken = std::move(taken)](bool ok) {
            if (!ok) return self->queue_->Drop(done);
            self->Schedule([self] { self->Start(); });
            taken();
          }));
}

void Reactor::Start() {
  until_ended_ = shared_from_this();
  OnStart();
  std::unique_lock lock(mutex_);
  started_ = true;
  lock.unlock();
  for (const auto& [reaction, ok] : early_) (this->*reaction)(ok);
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
  cancelled_ = context_.IsCancelled();
  if (cancelled_) OnCancel();
}

void Reactor::Read() {
  stream_.Read(&input_, queue_->Tag(Later(&Reactor::OnRead)));
}

// The server waits for its calls to be freed, so this also keeps the queue.
void Reactor::Write(const grpc::ByteBuffer& message) {
  const std::shared_ptr<Reactor> self = shared_from_this();
  queue_->Try([&](void* tag) { stream_.Write(message, tag); },
              Later(&Reactor::OnWritten));
}

void* Reactor::LastTag() {
  return queue_->Tag([self = std::move(until_ended_)](bool /*ok*/) {});
}

void Reactor::Reply(const grpc::ByteBuffer& message) {
  stream_.WriteAndFinish(message, {}, grpc::Status::OK, LastTag());
}

void Reactor::Finish(const grpc::Status& status) {
  stream_.Finish(status, LastTag());
}

}  // namespace physd::rpc
