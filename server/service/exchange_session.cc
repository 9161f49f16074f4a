#include "server/service/exchange_session.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/service/query_job.h"
#include "server/service/watching.h"

namespace physd::server {

namespace {

constexpr int kMostInputs = 10'000;
constexpr size_t kMostWaitingBytes = size_t{16} << 20;
constexpr size_t kMostReplyBytesUnderPressure = size_t{256} << 10;
// About what an input or a reply takes, besides its bytes.
constexpr size_t kOverheadBytes = 512;
// A smaller batch costs less than waking a thread for it.
constexpr size_t kMostLazyBytes = 4096;

// Lives as long as any input of a request is unanswered.
struct HeldRequest {
  std::shared_ptr<const v1::ExchangeRequest> request;
  std::shared_ptr<void> feed_hold;
  std::shared_ptr<void> debt;
};

}  // namespace

ExchangeSession::ExchangeSession(Registry& directory,
                                 const server::Grant& grant,
                                 std::shared_ptr<Outbox> outbox,
                                 std::function<void()> read)
    : directory_(directory),
      grant_(grant),
      outbox_(std::move(outbox)),
      open_(outbox_->Hold()),
      read_(std::move(read)) {}

std::shared_ptr<void> ExchangeSession::Borrow(size_t input_bytes,
                                              size_t reply_bytes) {
  const std::lock_guard lock(mutex_);
  input_bytes_ += input_bytes;
  reply_bytes_ += reply_bytes;
  return {this, [=, weak = weak_from_this()](void* /*self*/) {
            if (const std::shared_ptr<ExchangeSession> self = weak.lock())
              self->Repay(input_bytes, reply_bytes);
          }};
}

// It may be called from within the outbox, so queries resume on another thread.
void ExchangeSession::Repay(size_t input_bytes, size_t reply_bytes) {
  const std::lock_guard lock(mutex_);
  input_bytes_ -= input_bytes;
  reply_bytes_ -= reply_bytes;
  if (read_ && input_bytes_ + reply_bytes_ <= kMostWaitingBytes &&
      std::exchange(wants_read_, false))
    read_();
  if (while_parked_ == nullptr || ReaderIsBehind()) return;
  directory_.services().lanes.prompt.RunSoon([self = std::move(while_parked_)] {
    Lock relock(self->mutex_);
    self->queue_.ResumeParked();
    self->StartReady(std::move(relock));
  });
}

bool ExchangeSession::ReaderIsBehind() const {
  return reply_bytes_ > kMostWaitingBytes ||
         (reply_bytes_ > kMostReplyBytesUnderPressure &&
          outbox_->memory().under_pressure());
}

bool ExchangeSession::ParkIfBehind(const Pending& query) {
  const std::lock_guard lock(mutex_);
  if (!ReaderIsBehind()) return false;
  queue_.Park(query);
  while_parked_ = shared_from_this();
  return true;
}

void ExchangeSession::StopReading() {
  const std::lock_guard lock(mutex_);
  read_ = nullptr;
}

void ExchangeSession::EndInputs() { open_.reset(); }

ExchangeSession::Reply ExchangeSession::Encode(const v1::Input& input,
                                               v1::Reply reply,
                                               const absl::Status& status) {
  if (!status.ok()) reply.clear_result();
  reply.set_tag(input.tag());
  reply.set_code(status.raw_code());
  reply.set_message(std::string(status.message()));
  reply.set_server_time(ServerTime(Clock::now()));
  auto owned = std::make_shared<std::pair<Packet, std::shared_ptr<void>>>();
  owned->first = {Packet::Kind::kReply, reply.SerializeAsString()};
  owned->second = Borrow(0, owned->first.bytes.size() + kOverheadBytes);
  return {owned, &owned->first};
}

// Inputs and replies repay their debts as they go, so they must not be dropped
// under the mutex.
void ExchangeSession::Answer(Pending pending, Reply reply, Time deadline) {
  Lock lock(mutex_);
  if (!queue_.IsFirst(*pending)) {
    pending->early_reply = std::move(reply);
    queue_.NoteRun(*pending);
    return StartReady(std::move(lock));
  }
  lock.unlock();
  while (pending != nullptr) {
    outbox_->Push({std::move(reply)}, deadline);
    lock.lock();
    Pending next = queue_.Retire(*pending);
    if (next != nullptr) reply = std::move(next->early_reply);
    lock.unlock();
    pending = std::move(next);
    deadline = Clock::now();
  }
  StartReady(Lock(mutex_));
}

void ExchangeSession::Answer(const Pending& pending,
                             const absl::Status& status) {
  Answer(pending, Encode(pending->input, {}, status), Clock::now());
}

// The reply is encoded now, so that it counts while it waits for the disk.
void ExchangeSession::AnswerWhenStored(HostedWorld& world,
                                       const Pending& pending, v1::Reply reply,
                                       const absl::Status& status) {
  world.Acknowledge(absl::OkStatus(),
                    [self = shared_from_this(), pending,
                     encoded = Encode(pending->input, std::move(reply),
                                      status)](const absl::Status& stored) {
                      stored.ok() ? self->Answer(pending, encoded, Clock::now())
                                  : self->Answer(pending, stored);
                    });
}

// One thread at a time, so that inputs reach their worlds in order.
void ExchangeSession::StartReady(Lock lock) {
  if (std::exchange(starting_, true)) return;
  while (Pending next = queue_.TakeReady()) {
    lock.unlock();
    Start(std::exchange(next, nullptr));
    lock.lock();
  }
  starting_ = false;
}

void ExchangeSession::Start(const Pending& pending) {
  const v1::Input& input = pending->input;
  if (const absl::Status allowed = server::Authorize(grant_, input);
      !allowed.ok())
    return Answer(pending, allowed);
  switch (input.kind_case()) {
    case v1::Input::kApply:
      return Apply(pending);
    case v1::Input::kQuery:
      return Query(pending);
    case v1::Input::kUnwatch:
      return Unsubscribe(pending);
    case v1::Input::kWatch:
      return Subscribe(pending);
    case v1::Input::KIND_NOT_SET:
      return Answer(pending, server::RefuseUnknownFields(input));
  }
}

// What was sent before the stream dropped is still applied.
Call ExchangeSession::CallFor(const Pending& pending) {
  return {.cancelled = [] { return false; },
          .finish =
              [self = shared_from_this(), pending](const absl::Status& status) {
                self->Answer(pending, status);
              }};
}

void ExchangeSession::Apply(const Pending& pending) {
  const v1::ApplyCommandsRequest& request = pending->input.apply();
  const auto run = [self = shared_from_this(), pending](HostedWorld& world) {
    v1::Reply reply;
    const absl::Status status =
        world.Apply(pending->input.apply(), *reply.mutable_applied());
    if (status.ok() && world.FlushWithNextFrame(self->outbox_)) {
      self->Answer(pending,
                   self->Encode(pending->input, std::move(reply), status),
                   kNever);
    } else {
      self->AnswerWhenStored(world, pending, std::move(reply), status);
    }
    world.PublishIfPaused();
  };
  const bool lazy = request.ByteSizeLong() <= kMostLazyBytes;
  directory_.Post({"world", request.world(), request.epoch(),
                   /*job_checks_epoch=*/true},
                  pending->input, CallFor(pending),
                  {.ordered = true,
                   .renews_lease = true,
                   .lazy = lazy,
                   .cost = lazy ? Mailbox::Cost::kSmall : CostOf(request),
                   .run = run});
}

void ExchangeSession::Query(const Pending& pending) {
  const std::shared_ptr<ExchangeSession> self = shared_from_this();
  Mailbox::Job job = QueryJob(
      pending->input.query(), [outbox = outbox_] { return outbox->ended(); },
      [self, pending](HostedWorld& world, const absl::Status& status,
                      v1::QueryWorldResponse response) {
        v1::Reply reply;
        *reply.mutable_answered() = std::move(response);
        Lock lock(self->mutex_);
        self->queue_.NoteRun(*pending);
        self->StartReady(std::move(lock));
        self->AnswerWhenStored(world, pending, std::move(reply), status);
      });
  job.ordered = true;
  job.run = [self, pending, run = std::move(job.run)](HostedWorld& world) {
    if (!self->ParkIfBehind(pending)) run(world);
  };
  job.attempt = [self, pending,
                 attempt = std::move(job.attempt)](HostedWorld& world) {
    return self->ParkIfBehind(pending) || attempt(world);
  };
  directory_.Post({"world", pending->input.query().world()}, pending->input,
                  CallFor(pending), std::move(job));
}

// The reply goes before the first frames. Later inputs start only once this has
// returned to StartReady.
void ExchangeSession::Subscribe(const Pending& pending) {
  const absl::StatusOr<Watch> watch =
      Watch::Plan(directory_, pending->input.watch(), *outbox_);
  Answer(pending, watch.status());
  if (watch.ok()) watch->Start(*outbox_, /*ordered=*/true);
}

void ExchangeSession::Unsubscribe(const Pending& pending) {
  const auto run = [self = shared_from_this(), pending](HostedWorld& world) {
    world.Unsubscribe(*self->outbox_);
    self->AnswerWhenStored(world, pending, {}, absl::OkStatus());
  };
  directory_.Post({"unwatch", pending->input.unwatch()}, pending->input,
                  CallFor(pending), {.ordered = true, .run = run});
}

void ExchangeSession::Take(std::shared_ptr<const v1::ExchangeRequest> request,
                           size_t bytes) {
  if (request->inputs_size() > kMostInputs) {
    return outbox_->End(absl::InvalidArgumentError(
        absl::StrCat("inputs: a request holds at most ", kMostInputs,
                     ", but this has ", request->inputs_size())));
  }
  const size_t debt = bytes + kOverheadBytes * request->inputs_size();
  const auto held = std::make_shared<HeldRequest>(
      HeldRequest{std::move(request), outbox_->Hold(), Borrow(debt, 0)});
  Lock lock(mutex_);
  for (const v1::Input& input : held->request->inputs())
    queue_.Add(input, held);
  StartReady(std::move(lock));
  {
    const std::lock_guard relock(mutex_);
    wants_read_ = true;
  }
  Repay(0, 0);
}

}  // namespace physd::server
