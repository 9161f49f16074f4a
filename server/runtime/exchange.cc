#include "server/runtime/exchange.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "server/runtime/query_job.h"
#include "server/runtime/watching.h"
#include "server/scene/errors.h"
#include "server/scene/field_paths.h"

namespace physd::runtime {

namespace {

constexpr int kMostInputs = 10'000;
constexpr size_t kMostDebtBytes = size_t{16} << 20;
// About what an input or a reply takes, besides its bytes.
constexpr size_t kOverheadBytes = 512;
// A smaller batch costs less than waking a thread for it.
constexpr size_t kMostLazyBytes = 4096;

v1::Reply ReplyTo(const v1::Input& input) {
  v1::Reply reply;
  reply.set_tag(input.tag());
  return reply;
}

}  // namespace

Exchange::Exchange(Directory& directory, const access::Grant& grant,
                   std::shared_ptr<Feed> feed, std::function<void()> read)
    : directory_(directory),
      grant_(grant),
      feed_(std::move(feed)),
      open_(feed_->Hold()),
      read_(std::move(read)) {}

std::shared_ptr<void> Exchange::Borrow(size_t bytes) {
  const std::lock_guard lock(mutex_);
  debt_ += bytes;
  return {this, [weak = weak_from_this(), bytes](void* /*self*/) {
            if (const std::shared_ptr<Exchange> self = weak.lock())
              self->Repay(bytes);
          }};
}

void Exchange::Repay(size_t bytes) {
  const std::lock_guard lock(mutex_);
  debt_ -= bytes;
  if (read_ && debt_ <= kMostDebtBytes && std::exchange(wants_read_, false))
    read_();
}

void Exchange::StopReading() {
  const std::lock_guard lock(mutex_);
  read_ = nullptr;
}

void Exchange::EndInputs() { open_.reset(); }

void Exchange::Answer(v1::Reply reply, const absl::Status& status,
                      Time deadline) {
  if (!status.ok()) reply.clear_result();
  reply.set_code(status.raw_code());
  reply.set_message(std::string(status.message()));
  reply.set_server_time(ServerTime(Clock::now()));
  auto owned = std::make_shared<std::pair<Packet, std::shared_ptr<void>>>();
  owned->first = {Packet::Kind::kReply, reply.SerializeAsString()};
  owned->second = Borrow(owned->first.bytes.size() + kOverheadBytes);
  feed_->Push({{owned, &owned->first}}, deadline);
}

void Exchange::AnswerInOrder(LiveWorld& world, v1::Reply reply,
                             const absl::Status& status,
                             const std::shared_ptr<Turn>& turn) {
  world.Acknowledge(status,
                    [self = shared_from_this(), reply = std::move(reply),
                     turn](const absl::Status& outcome) mutable {
                      self->Answer(std::move(reply), outcome, Clock::now());
                    });
}

// What was sent before the stream dropped is still applied.
Call Exchange::CallFor(const v1::Input& input,
                       const std::shared_ptr<Turn>& turn) {
  return {.cancelled = [] { return false; },
          .finish =
              [self = shared_from_this(), &input,
               turn](const absl::Status& status) {
                self->Answer(ReplyTo(input), status, Clock::now());
              }};
}

void Exchange::Apply(const v1::Input& input,
                     const std::shared_ptr<Turn>& turn) {
  const v1::ApplyCommandsRequest& request = input.apply();
  const auto run = [self = shared_from_this(), &input, turn](LiveWorld& world) {
    v1::Reply reply = ReplyTo(input);
    const absl::Status status =
        world.Apply(input.apply(), *reply.mutable_applied());
    if (status.ok() && world.FlushWithNextFrame(self->feed_)) {
      self->Answer(std::move(reply), status, kNever);
    } else {
      self->AnswerInOrder(world, std::move(reply), status, turn);
    }
    world.PublishIfPaused();
  };
  const bool lazy = request.ByteSizeLong() <= kMostLazyBytes;
  directory_.Post({"world", request.world(), request.epoch()}, input,
                  CallFor(input, turn),
                  {.is_write = true,
                   .lazy = lazy,
                   .cost = lazy ? Mailbox::Cost::kSmall : CostOf(request),
                   .run = run});
}

void Exchange::Query(const v1::Input& input,
                     const std::shared_ptr<Turn>& turn) {
  Mailbox::Job job = QueryJob(
      input.query(), [feed = feed_] { return feed->ended(); },
      [self = shared_from_this(), &input, turn](
          LiveWorld& world, const absl::Status& status,
          v1::QueryWorldResponse response) {
        v1::Reply reply = ReplyTo(input);
        *reply.mutable_answered() = std::move(response);
        self->AnswerInOrder(world, std::move(reply), status, turn);
      });
  job.is_write = true;
  directory_.Post({"world", input.query().world()}, input, CallFor(input, turn),
                  std::move(job));
}

// All go as writes, which a world does in order.
void Exchange::Dispatch(const v1::Input& input,
                        const std::shared_ptr<Turn>& turn) {
  if (const absl::Status allowed = access::Authorize(grant_, input);
      !allowed.ok())
    return CallFor(input, turn).finish(allowed);
  const auto unwatch = [self = shared_from_this(), &input,
                        turn](LiveWorld& world) {
    world.Unsubscribe(*self->feed_);
    self->AnswerInOrder(world, ReplyTo(input), absl::OkStatus(), turn);
  };
  switch (input.kind_case()) {
    case v1::Input::kApply:
      return Apply(input, turn);
    case v1::Input::kQuery:
      return Query(input, turn);
    case v1::Input::kUnwatch:
      return directory_.Post({"unwatch", input.unwatch()}, input,
                             CallFor(input, turn),
                             {.is_write = true, .run = unwatch});
    case v1::Input::kWatch:
      return CallFor(input, turn)
          .finish(StartWatching(directory_, input.watch(), *feed_, true));
    case v1::Input::KIND_NOT_SET:
      return CallFor(input, turn).finish(scene::RefuseUnknownFields(input));
  }
}

void Exchange::Take(std::shared_ptr<const v1::ExchangeRequest> request,
                    size_t bytes) {
  if (request->inputs_size() > kMostInputs) {
    return feed_->End(absl::InvalidArgumentError(
        absl::StrCat("inputs: a request holds at most ", kMostInputs,
                     ", but this has ", request->inputs_size())));
  }
  const size_t debt = bytes + kOverheadBytes * request->inputs_size();
  const auto turn = std::make_shared<Turn>(
      Turn{std::move(request), feed_->Hold(), Borrow(debt)});
  for (const v1::Input& input : turn->request->inputs()) Dispatch(input, turn);
  {
    const std::lock_guard lock(mutex_);
    wants_read_ = true;
  }
  Repay(0);
}

}  // namespace physd::runtime
