#include "server/service/query_job.h"

#include <utility>

#include "server/hosting/registry.h"
#include "server/sim/queries.h"

namespace physd::server {

namespace {

constexpr std::chrono::milliseconds kLongestAttempt(2);
// With more, a single query may take longer than that.
constexpr int kMostAttemptedColliders = 20'000;

}  // namespace

Mailbox::Job QueryJob(const v1::QueryWorldRequest& request,
                      std::function<bool()> cancelled,
                      const TakeAnswers& take) {
  const auto run = [&request, cancelled = std::move(cancelled),
                    take](HostedWorld& world) {
    v1::QueryWorldResponse response;
    absl::Status status =
        server::Answer(world.model(), request, response, cancelled);
    status.Update(world.services().CheckResponse(response));
    take(world, status, std::move(response));
  };
  const auto attempt = [&request, take](HostedWorld& world) {
    if (world.model().world().collider_count() > kMostAttemptedColliders)
      return false;
    v1::QueryWorldResponse response;
    const Time end = Clock::now() + kLongestAttempt;
    absl::Status status = server::Answer(world.model(), request, response,
                                         [end] { return Clock::now() > end; });
    if (absl::IsCancelled(status)) return false;
    status.Update(world.services().CheckResponse(response));
    take(world, status, std::move(response));
    return true;
  };
  return {.cost = CostOf(request), .run = run, .attempt = attempt};
}

}  // namespace physd::server
