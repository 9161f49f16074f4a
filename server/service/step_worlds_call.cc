#include "server/service/step_worlds_call.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "server/base/error_details.h"
#include "server/base/names.h"
#include "server/codec/field_paths.h"
#include "server/service/dispatch.h"
#include "server/sim/action_batch.h"
#include "server/sim/footprint.h"
#include "server/sim/observations.h"

namespace physd::server {
namespace {

constexpr int kMostSteppedWorlds = 10'000;
constexpr int kMostTicksAtOnce = 1000;

absl::Status CheckWorlds(const v1::StepWorldsRequest& request) {
  const int count = request.worlds_size();
  PHYSD_RETURN_IF_ERROR(CheckWorldList(request.worlds(), kMostSteppedWorlds));
  if (!request.fences().empty() && request.fences_size() != count)
    return InvalidField("fences", "needs none, or one for each of the ", count,
                        " worlds, but has ", request.fences_size());
  return CheckRange("ticks", request.ticks(), 0, kMostTicksAtOnce);
}

// For each world, its place in `resets`, or -1.
absl::StatusOr<std::vector<int>> IndexResets(
    const v1::StepWorldsRequest& request) {
  std::vector<int> places(request.worlds_size(), -1);
  for (int i = 0; i < request.resets_size(); ++i) {
    const uint32_t index = request.resets(i).index();
    if (index >= places.size() || std::exchange(places[index], i) >= 0)
      return InField(
          "resets", i,
          InvalidField(
              "index",
              "must be the place of a world that has no other reset, but is ",
              index));
  }
  return places;
}

// The reset's commands go to a copy, so that the world is left alone if they
// fail.
absl::Status ResetWorld(HostedWorld& world, const v1::Reset& reset,
                        const Services& services) {
  SavedStates& states = world.saved_states();
  if (!reset.save().empty() && reset.commands().empty())
    return states.RestoreSave(reset.save());
  absl::StatusOr<std::unique_ptr<Simulation>> source;
  if (reset.save().empty()) {
    v1::CreateWorldResponse loaded;
    source = states.start().Load(loaded, services.context());
  } else {
    const absl::StatusOr<const Simulation*> save = states.StateAt(reset.save());
    if (!save.ok()) return save.status();
    const auto memory = services.limits.Reserve("save", BytesToCopy(**save));
    if (!memory.ok()) return memory.status();
    source = std::make_unique<Simulation>(**save);
  }
  if (!source.ok()) return source.status();
  v1::ApplyCommandsRequest batch;
  *batch.mutable_commands() = reset.commands();
  v1::ApplyCommandsResponse applied;
  PHYSD_RETURN_IF_ERROR((*source)->Apply(batch, applied));
  (*source)->model().TakeChanges();
  return states.Restore(std::move(**source));
}

// One call. Most worlds of such a call are too small to be worth a hand-over,
// so a thread takes their turns one after another. More threads join if that
// takes long.
class StepWorldsCall : public std::enable_shared_from_this<StepWorldsCall> {
 public:
  StepWorldsCall(Hosting& hosting, const v1::StepWorldsRequest& request,
                 v1::StepWorldsResponse& response, Call call)
      : hosting_(hosting),
        request_(request),
        response_(response),
        call_(std::move(call)),
        count_(request.worlds_size()),
        unfinished_(count_) {}

  void Start() {
    const absl::Status status = Plan();
    status.ok() ? Work() : call_.finish(status);
  }

 private:
  using Batch = std::unique_ptr<ActionBatch>;

  absl::Status Plan() {
    PHYSD_RETURN_IF_ERROR(RefuseUnknownFields(request_));
    PHYSD_RETURN_IF_ERROR(CheckWorlds(request_));
    auto resets = IndexResets(request_);
    if (!resets.ok()) return resets.status();
    resets_ = *std::move(resets);
    absl::StatusOr<Batch> batch = ActionBatch::Create(request_);
    if (!batch.ok()) return batch.status();
    const size_t bytes = (*batch)->row_bytes() * count_;
    if (request_.values().size() != bytes)
      return InvalidField(
          "values", "needs ", bytes,
          " bytes, which is a double for each field and world, but has ",
          request_.values().size());
    time_to_apply_ = TimeToParse((*batch)->batch().ByteSizeLong());
    spare_batches_.push_back(*std::move(batch));
    PHYSD_RETURN_IF_ERROR(SizeObservations(request_, response_));
    writer_.emplace(request_, response_);
    return absl::OkStatus();
  }

  // The request may be gone once the last world has been dispatched.
  void Work() {
    for (const Time end = Clock::now() + kStepSlice; Clock::now() < end;) {
      const int index = next_++;
      if (index >= count_) return;
      DispatchWorld(index);
    }
    const int helpers = workers_++ < hosting_.services.threads ? 1 : 0;
    for (int i = 0; i <= helpers; ++i)
      hosting_.services.lanes[Lane::kJobs].RunSoon(
          [self = shared_from_this()] { self->Work(); });
  }

  void DispatchWorld(int index) {
    Dispatch(
        hosting_.registry,
        {.address = {"world", request_.worlds(index)},
         .traits = {.activity = Activity::kEdit,
                    .ordered = true,
                    .poster = Lane::kJobs},
         .fence = request_.fences().empty() ? 0 : request_.fences(index),
         .run =
             [this, index](const TaskContext& context) {
               return Serve(context, index);
             }},
        v1::Target::default_instance(),
        {.cancelled = [this] { return call_.cancelled(); },
         .finish =
             [self = shared_from_this(), index](const absl::Status& status) {
               self->Finish(index, status);
             }});
  }

  Outcome Serve(const TaskContext& context, int index) {
    HostedWorld& world = context.world;
    if (!world.paused()) return NotPaused("world");
    const int reset = resets_[index];
    const int ticks = request_.has_ticks() ? request_.ticks() : 1;
    const Seconds expected =
        reset < 0 ? time_to_apply_ + world.expected_tick_time() * ticks
                  : TimeToLoad(world.saved_states().start().size() +
                               request_.resets(reset).ByteSizeLong());
    if (expected > TimeLimitOf(context.lane)) return Retry();
    if (reset >= 0) {
      PHYSD_RETURN_IF_ERROR(InField(
          "resets", reset,
          ResetWorld(world, request_.resets(reset), hosting_.services)));
    } else {
      PHYSD_RETURN_IF_ERROR(InActions(Act(world, index)));
      PHYSD_RETURN_IF_ERROR(
          world.StepNow(ticks, context.lane, call_.cancelled));
    }
    writer_->Write(world.simulation().world(), index);
    return absl::OkStatus();
  }

  absl::Status Act(HostedWorld& world, int index) {
    if (request_.actions().empty()) return absl::OkStatus();
    Batch batch = BorrowBatch();
    batch->Fill(
        std::string_view(request_.values()).substr(batch->row_bytes() * index));
    batch->batch().set_fence(world.ownership().fence);
    v1::ApplyCommandsResponse applied;
    absl::Status status = world.Apply(batch->batch(), applied);
    const std::lock_guard lock(mutex_);
    spare_batches_.push_back(std::move(batch));
    return status;
  }

  Batch BorrowBatch() {
    std::unique_lock lock(mutex_);
    if (spare_batches_.empty()) {
      lock.unlock();
      return *ActionBatch::Create(request_);
    }
    Batch batch = std::move(spare_batches_.back());
    spare_batches_.pop_back();
    return batch;
  }

  void Finish(int index, const absl::Status& status) {
    if (!status.ok()) {
      writer_->Clear(index);
      const std::lock_guard lock(mutex_);
      failures_[index] = FieldOf(status) == "world"
                             ? InField("worlds", index, WithoutField(status))
                             : status;
    }
    if (--unfinished_ > 0) return;
    for (const auto& [place, failure] : failures_) {
      v1::WorldFailure& added = *response_.add_failures();
      added.set_index(place);
      WriteStatus(failure, added);
    }
    call_.finish(std::ssize(failures_) == count_ ? failures_.begin()->second
                                                 : absl::OkStatus());
  }

  Hosting& hosting_;
  const v1::StepWorldsRequest& request_;
  v1::StepWorldsResponse& response_;
  const Call call_;
  const int count_;
  std::vector<int> resets_;
  Seconds time_to_apply_{};
  std::optional<ObservationWriter> writer_;

  std::atomic<int> next_ = 0;
  std::atomic<int> workers_ = 1;
  std::atomic<int> unfinished_;
  std::mutex mutex_;
  std::vector<Batch> spare_batches_;
  std::map<int, absl::Status> failures_;
};

}  // namespace

void Handle(Hosting& hosting, const v1::StepWorldsRequest& request,
            v1::StepWorldsResponse& response, const Call& call) {
  hosting.services.lanes[Lane::kJobs].RunSoon(
      [steps = std::make_shared<StepWorldsCall>(hosting, request, response,
                                                call)] { steps->Start(); });
}

}  // namespace physd::server
