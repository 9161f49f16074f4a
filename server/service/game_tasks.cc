#include "server/service/game_tasks.h"

#include <cstddef>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "server/hosting/job_queue.h"
#include "server/scheduling/clock.h"
#include "server/scheduling/cost_meter.h"
#include "server/scheduling/work_class.h"
#include "server/sim/listing.h"
#include "server/sim/model.h"
#include "server/sim/queries.h"
#include "server/sim/shape_builds.h"

namespace physd::server {
namespace {

// Has a request's large shapes built outside its world's turns, and keeps them
// until the request has used them.
class ShapePreparation {
 public:
  // Returns nothing once the request is ready to be served. It asks `list`
  // once.
  std::optional<Retry> Prepare(absl::FunctionRef<ShapeBuilds()> list,
                               const std::function<bool()>& cancelled) {
    if (std::exchange(listed_, true)) return std::nullopt;
    ShapeBuilds builds = list();
    const Seconds expected(builds.seconds());
    if (IsShort(expected)) return std::nullopt;
    builds_ = std::make_shared<ShapeBuilds>(std::move(builds));
    return Retry{[builds = builds_, cancelled] { builds->Run(cancelled); },
                 expected};
  }

 private:
  bool listed_ = false;
  std::shared_ptr<ShapeBuilds> builds_;
};

// A request's size says little of what its queries cost. So they are tried in
// each lane for as long as that allows, and begin again in the next.
Outcome TryQueries(const TaskContext& context,
                   const v1::QueryWorldRequest& request,
                   v1::QueryWorldResponse& response,
                   const std::function<bool()>& cancelled) {
  Model& model = context.world.model();
  const Seconds limit = TimeLimitOf(context.lane);
  if (TimeOfOneQuery(model.world()) > limit) return Retry();
  const Time start = Clock::now();
  bool out_of_time = false;
  absl::Status status = Answer(model, request, response, [&] {
    out_of_time = Clock::now() - start > limit;
    return out_of_time || cancelled();
  });
  if (!out_of_time) return status;
  response.Clear();
  return Retry();
}

}  // namespace

WorldTask BatchTask(const v1::ApplyCommandsRequest& request,
                    v1::ApplyCommandsResponse& response, bool may_wait) {
  const size_t bytes = request.ByteSizeLong();
  return {.address = {"world", request.world(), request.epoch()},
          .traits = {.activity = Activity::kEdit,
                     .ordered = true,
                     .lazy = may_wait && bytes <= kMostLazyBytes,
                     .expected = TimeToParse(bytes)},
          .fence = request.fence(),
          .checks_address = true,
          .run = [&request, &response, shapes = ShapePreparation()](
                     const TaskContext& context) mutable -> Outcome {
            const auto list = [&] {
              return context.world.simulation().ShapesFor(request);
            };
            if (std::optional<Retry> retry =
                    shapes.Prepare(list, context.call.cancelled))
              return *std::move(retry);
            return context.world.Apply(request, response);
          }};
}

WorldTask QueryTask(const v1::QueryWorldRequest& request,
                    v1::QueryWorldResponse& response, Services& services,
                    std::function<bool()> cancelled) {
  auto run = [&request, &response, &services, cancelled = std::move(cancelled),
              shapes = ShapePreparation()](
                 const TaskContext& context) mutable -> Outcome {
    const auto list = [&] {
      return ShapeBuilds::For(context.world.model(), request);
    };
    if (std::optional<Retry> retry = shapes.Prepare(list, cancelled))
      return *std::move(retry);
    Outcome outcome = TryQueries(context, request, response, cancelled);
    auto* status = std::get_if<absl::Status>(&outcome);
    if (status == nullptr || !status->ok()) return outcome;
    context.world.streams().RecordQuery(request);
    return services.CheckResponse(response);
  };
  return {.address = {"world", request.world()},
          .traits = {.activity = Activity::kQuery,
                     .expected = TimeToParse(request.ByteSizeLong())},
          .run = std::move(run)};
}

}  // namespace physd::server
