#include "server/service/exchange_session.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "absl/status/statusor.h"
#include "server/base/error_details.h"
#include "server/base/errors.h"
#include "server/codec/field_paths.h"
#include "server/scheduling/work_class.h"
#include "server/service/control_inputs.h"
#include "server/service/game_tasks.h"
#include "server/service/watch.h"

namespace physd::server {

namespace {

constexpr int kMostInputs = 10'000;
constexpr size_t kMostWaitingBytes = size_t{16} << 20;
constexpr size_t kMostReplyBytesUnderPressure = size_t{256} << 10;
// About what an input or a reply takes, besides its bytes.
constexpr size_t kOverheadBytes = 512;

// Lives as long as any input of a request is unanswered.
struct HeldRequest {
  std::shared_ptr<const v1::ExchangeRequest> request;
  std::shared_ptr<void> feed_hold;
  std::shared_ptr<void> counted;
};

}  // namespace

ExchangeSession::ExchangeSession(Hosting& hosting, const Grant& grant,
                                 std::shared_ptr<Outbox> outbox,
                                 std::function<void()> read)
    : hosting_(hosting),
      grant_(grant),
      outbox_(std::move(outbox)),
      open_(outbox_->Hold()),
      read_(std::move(read)) {}

std::shared_ptr<void> ExchangeSession::Count(size_t input_bytes,
                                             size_t reply_bytes) {
  const std::lock_guard lock(mutex_);
  input_bytes_ += input_bytes;
  reply_bytes_ += reply_bytes;
  return {this, [=, weak = weak_from_this()](void* /*self*/) {
            if (const std::shared_ptr<ExchangeSession> self = weak.lock())
              self->Uncount(input_bytes, reply_bytes);
          }};
}

// It may be called from within the outbox, so queries resume on another thread.
void ExchangeSession::Uncount(size_t input_bytes, size_t reply_bytes) {
  const std::lock_guard lock(mutex_);
  input_bytes_ -= input_bytes;
  reply_bytes_ -= reply_bytes;
  if (read_ && input_bytes_ + reply_bytes_ <= kMostWaitingBytes &&
      std::exchange(wants_read_, false))
    read_();
  if (while_parked_ == nullptr || ReaderIsBehind()) return;
  hosting_.services.lanes[Lane::kRealTime].RunSoon(
      [self = std::move(while_parked_)] {
        Lock relock(self->mutex_);
        self->queue_.ResumeParked();
        self->StartReady(std::move(relock));
      });
}

bool ExchangeSession::ReaderIsBehind() const {
  return reply_bytes_ > kMostWaitingBytes ||
         (reply_bytes_ > kMostReplyBytesUnderPressure &&
          hosting_.services.memory.under_pressure());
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

ExchangeSession::Reply ExchangeSession::Encode(
    PendingInput& pending, const absl::Status& status,
    std::shared_ptr<CostMeter> payer) {
  v1::Reply reply = std::exchange(pending.reply, {});
  if (!status.ok()) reply.clear_result();
  reply.set_tag(pending.input.tag());
  WriteStatus(status, reply);
  reply.set_server_time(ServerTime(Clock::now()));
  auto owned = std::make_shared<std::pair<Packet, std::shared_ptr<void>>>();
  owned->first = {
      Packet::Kind::kReply, reply.SerializeAsString(), std::move(payer),
      pending.input.has_query() ? Activity::kQuery : Activity::kEdit};
  owned->second = Count(0, owned->first.bytes.size() + kOverheadBytes);
  return {owned, &owned->first};
}

// Inputs and replies take the mutex as they go, so they must not be dropped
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
  Reply reply = std::move(pending->encoded);
  // The disk may have failed since the reply was made.
  if (reply == nullptr || status != pending->status)
    reply = Encode(*pending, status);
  Answer(pending, std::move(reply),
         pending->travels_with_frame ? kNever : Clock::now());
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
  if (const absl::Status allowed = Authorize(grant_, input); !allowed.ok())
    return Answer(pending, allowed);
  switch (input.kind_case()) {
    case v1::Input::kApply:
      return Submit(pending,
                    BatchTask(input.apply(), *pending->reply.mutable_applied(),
                              /*may_wait=*/true));
    case v1::Input::kQuery:
      return Submit(pending,
                    QueryTask(input.query(), *pending->reply.mutable_answered(),
                              hosting_.services,
                              [outbox = outbox_] { return outbox->ended(); }));
    case v1::Input::kUnwatch:
      return Submit(pending,
                    UnwatchTask({"unwatch", input.unwatch()}, std::nullopt));
    case v1::Input::kUnsubscribe:
      return Submit(pending, UnwatchTask({"world", input.unsubscribe().world()},
                                         input.unsubscribe().subscription()));
    case v1::Input::kStep:
    case v1::Input::kSave:
    case v1::Input::kRestore:
    case v1::Input::kPause:
      return ServeControl(hosting_, input, *pending->reply.mutable_reached(),
                          CallFor(pending));
    case v1::Input::kWatch:
      return Subscribe(pending);
    case v1::Input::KIND_NOT_SET:
      return Answer(pending, RefuseUnknownFields(input));
  }
}

// What was sent before the stream dropped is still applied, so its call is
// never cancelled. The call keeps the session alive for the task.
Call ExchangeSession::CallFor(const Pending& pending) {
  return {.cancelled = [] { return false; },
          .finish =
              [self = shared_from_this(), pending](const absl::Status& status) {
                self->Answer(pending, status);
              },
          .receive_time = std::exchange(pending->receive_time, {}),
          .stream = outbox_.get()};
}

void ExchangeSession::Submit(const Pending& pending, WorldTask task) {
  task.run = [this, pending, run = std::move(task.run)](
                 const TaskContext& context) mutable -> Outcome {
    if (pending->input.has_query() && ParkIfBehind(pending)) return HandedOn();
    Outcome outcome = run(context);
    if (const auto* status = std::get_if<absl::Status>(&outcome))
      OnRun(pending, context.world, *status);
    return outcome;
  };
  Dispatch(hosting_.registry, std::move(task), pending->input,
           CallFor(pending));
}

void ExchangeSession::OnRun(const Pending& pending, HostedWorld& world,
                            const absl::Status& status) {
  pending->status = status;
  pending->encoded = Encode(*pending, status, world.meter());
  pending->travels_with_frame =
      pending->input.has_apply() && status.ok() && world.replies_with_frames();
  if (pending->travels_with_frame) world.streams().FlushWithNextFrame(outbox_);
  if (!pending->input.has_query()) return;
  Lock lock(mutex_);
  queue_.NoteRun(*pending);
  StartReady(std::move(lock));
}

// The reply goes before the first frames. Later inputs start only once this has
// returned to StartReady.
void ExchangeSession::Subscribe(const Pending& pending) {
  const absl::StatusOr<Watch> watch =
      Watch::Plan(hosting_, pending->input.watch(), *outbox_);
  Answer(pending, watch.status());
  if (watch.ok()) watch->Start(*outbox_, /*ordered=*/true);
}

WorldTask ExchangeSession::UnwatchTask(const Address& world,
                                       std::optional<uint64_t> id) const {
  return {.address = world,
          .traits = {.activity = Activity::kPublish},
          .run = [outbox = outbox_, id](const TaskContext& context) {
            context.world.streams().Unsubscribe(*outbox, id);
            return absl::OkStatus();
          }};
}

void ExchangeSession::Take(std::shared_ptr<const v1::ExchangeRequest> request,
                           size_t bytes) {
  if (request->inputs_size() > kMostInputs) {
    return outbox_->End(InvalidField("inputs", "a request holds at most ",
                                     kMostInputs, ", but this has ",
                                     request->inputs_size()));
  }
  const size_t waiting = bytes + kOverheadBytes * request->inputs_size();
  const auto held = std::make_shared<HeldRequest>(
      HeldRequest{std::move(request), outbox_->Hold(), Count(waiting, 0)});
  const Seconds receive_time =
      TakeReceiveTime(bytes) / std::max(held->request->inputs_size(), 1);
  Lock lock(mutex_);
  for (const v1::Input& input : held->request->inputs())
    queue_.Add(input, held, receive_time);
  StartReady(std::move(lock));
  {
    const std::lock_guard relock(mutex_);
    wants_read_ = true;
  }
  Uncount(0, 0);
}

}  // namespace physd::server
