#include "clients/physctl/load/streams/request_meter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"

namespace physd::physctl::load {
namespace {

const std::string& WorldOf(const v1::Input& input) {
  if (input.has_apply()) return input.apply().world();
  if (input.has_query()) return input.query().world();
  return input.has_watch() ? input.watch().worlds(0) : input.unwatch();
}

// A subscription has a size of 0, so it adds nothing to either.
RequestCounts& CountsOf(v1::Input::KindCase kind, Result& result) {
  return kind == v1::Input::kQuery ? result.queries : result.commands;
}

// A copy drifts from its recording once an input lands on another tick. These
// refusals then follow from its state, and are no fault of the daemon's.
bool FollowsFromDrift(absl::StatusCode code) {
  return code == absl::StatusCode::kNotFound ||
         code == absl::StatusCode::kAlreadyExists ||
         code == absl::StatusCode::kFailedPrecondition ||
         code == absl::StatusCode::kOutOfRange;
}

}  // namespace

RequestMeter::RequestMeter(const ShardContext& context)
    : collector_(context.collector),
      replaying_(context.plan.recording.has_value()) {}

uint64_t RequestMeter::Open(const v1::Input& input, double due) {
  const int size = input.apply().commands_size() + input.query().queries_size();
  collector_.Count([&](Result& result) {
    CountsOf(input.kind_case(), result).sent += size;
    result.subscriptions += input.has_watch() && !input.watch().in_place();
  });
  const std::lock_guard lock(mutex_);
  WorldState& world = worlds_[WorldOf(input)];
  ++world.unanswered;
  unanswered_[++last_tag_] = {input.kind_case(), size, due, &world};
  return last_tag_;
}

void RequestMeter::Take(const v1::Reply& reply, double now) {
  const std::lock_guard lock(mutex_);
  const auto entry = unanswered_.extract(reply.tag());
  if (!entry) return;
  const Request& request = entry.mapped();
  --request.world->unanswered;
  if (reply.code() != 0) {
    TakeRefusal(request, reply.code(), request.size);
  } else if (reply.has_applied()) {
    request.world->known = {reply.applied().tick() - 1, now};
    TakeApplied(request, reply.applied(), now);
  } else if (reply.has_answered()) {
    request.world->known = {reply.answered().tick(), now};
    for (const v1::QueryResult& result : reply.answered().results()) {
      if (result.code() != 0) TakeRefusal(request, result.code(), 1);
    }
    collector_.Measure(
        [&](Totals& totals) { totals.query_latency.Add(now - request.due); });
  }
}

void RequestMeter::TakeRefusal(const Request& request, int code, int count) {
  const auto reason = static_cast<absl::StatusCode>(code);
  collector_.Count(
      [&](Result& result) { CountsOf(request.kind, result).refused += count; });
  if (replaying_ && FollowsFromDrift(reason)) return;
  const char* what = request.kind == v1::Input::kApply   ? "a command"
                     : request.kind == v1::Input::kQuery ? "a query"
                                                         : "a subscription";
  // Not the message, which would make a problem of each world's name.
  collector_.AddProblem(absl::StrCat(what, " was refused with ",
                                     absl::StatusCodeToString(reason)));
}

void RequestMeter::TakeApplied(const Request& request,
                               const v1::ApplyCommandsResponse& applied,
                               double now) {
  const auto skipped =
      std::ranges::count_if(applied.results(), &v1::CommandResult::skipped);
  if (skipped > 0)
    collector_.Count(
        [&](Result& result) { result.commands.skipped += skipped; });
  // No frame need follow a command that changes nothing, or one that nobody
  // watches. A ticking world's reply travels with its next frame all the same.
  const bool awaits_frame = !replaying_ && skipped == 0;
  request.world->accepted.push_back(
      {request.due, awaits_frame ? applied.tick() : 0});
  // A durable world's reply may come after the frame.
  TimeShownCommands(*request.world, now);
}

void RequestMeter::Take(const v1::Frame& frame, double now) {
  const std::lock_guard lock(mutex_);
  WorldState& world = worlds_[frame.world()];
  world.shown_tick = frame.tick();
  TimeShownCommands(world, now);
}

void RequestMeter::TimeShownCommands(WorldState& world, double now) {
  std::deque<Accepted>& accepted = world.accepted;
  for (; !accepted.empty() && accepted.front().tick <= world.shown_tick;
       accepted.pop_front()) {
    collector_.Measure([&](Totals& totals) {
      totals.latency.Add(now - accepted.front().due);
    });
  }
}

bool RequestMeter::IsAnswered() {
  const std::lock_guard lock(mutex_);
  return unanswered_.empty() &&
         std::ranges::all_of(worlds_, [](const auto& entry) {
           return entry.second.accepted.empty();
         });
}

bool RequestMeter::IsAnswered(const std::string& world) {
  const std::lock_guard lock(mutex_);
  return worlds_[world].unanswered == 0;
}

uint64_t RequestMeter::Abandon() {
  const std::lock_guard lock(mutex_);
  uint64_t lost = 0;
  const auto abandon = [&](v1::Input::KindCase kind, int size, double due) {
    if (size == 0) return;
    lost += size;
    collector_.Count(
        [&](Result& result) { CountsOf(kind, result).lost += size; });
    collector_.Measure([&](Totals& totals) {
      (kind == v1::Input::kQuery ? totals.query_latency : totals.latency)
          .Add(Now() - due);
    });
  };
  for (const auto& [tag, request] : std::exchange(unanswered_, {}))
    abandon(request.kind, request.size, request.due);
  for (auto& [name, world] : worlds_) {
    for (const Accepted& command : std::exchange(world.accepted, {}))
      abandon(v1::Input::kApply, 1, command.due);
  }
  return lost;
}

RequestMeter::KnownTick RequestMeter::KnownTickOf(const std::string& world) {
  const std::lock_guard lock(mutex_);
  return worlds_[world].known;
}

void RequestMeter::SetKnownTick(const std::string& world, uint64_t tick) {
  const std::lock_guard lock(mutex_);
  worlds_[world].known = {tick, Now()};
}

}  // namespace physd::physctl::load
