#include "server/durability/request_cache.h"

#include <utility>

#include "gmock/gmock.h"
#include "server/hosting/hosted_world.h"
#include "server/sim/scene_loader.h"

namespace physd::server {

namespace {

TEST(RequestCache, ItsWindowStartsWhenARecoveredWorldOpens) {
  Services services({});
  v1::ApplyCommandsRequest request;
  request.set_request_id("once");
  request.add_commands()->mutable_add_body();
  v1::CreateWorldResponse loaded;
  Contents contents = {server::LoadScene({}, loaded).value()};
  // As if the other worlds had then taken two minutes to recover.
  contents.requests.Remember(request, {},
                             Clock::now() - std::chrono::minutes(2));
  HostedWorld world({.name = "a"}, std::move(contents), services);
  Recovered recovered;
  world.BeginRecovered(recovered);

  v1::ApplyCommandsResponse response;
  ASSERT_TRUE(world.Apply(request, response).ok());
  EXPECT_TRUE(response.repeated());
  EXPECT_EQ(world.simulation().world().body_count(), 0);
}

}  // namespace

}  // namespace physd::server
