// physctl shows all of a world's time.
#include <chrono>
#include <thread>

#include "tests/e2e/game.h"
#include "tests/e2e/physctl.h"

namespace physd::e2e {
namespace {

TEST_F(Physctl, AWorldThatIsOnlyQueriedShowsItsLoad) {
  CreateExample("pyramid");
  const std::jthread asker([&](const std::stop_token& stop) {
    auto request = Parse<v1::QueryWorldRequest>("world: 'world'");
    for (int i = 0; i < 2000; ++i) {
      *request.add_queries() =
          Parse<v1::Query>("ray_cast { origin { y: 30 } direction { y: -1 } }");
    }
    while (!stop.stop_requested()) Must(client_.QueryWorld(request));
  });
  const auto eventually_shows = [&](const std::vector<std::string>& words,
                                    const std::string& pattern) {
    // The load is a mean, which takes a moment to rise.
    std::string output = Succeed(words);
    for (int i = 0; i < 20 && !testing::Value(output, ContainsRegex(pattern));
         ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      output = Succeed(words);
    }
    EXPECT_THAT(output, ContainsRegex(pattern));
  };
  eventually_shows(
      {"profile", kWorld, "--seconds=0.1"},
      "^load: [1-9].*\nqueries +[0-9.]+ +- +(100|[5-9][0-9])%.*no steps");
  eventually_shows({"top", "--seconds=0.1"},
                   "world +paused +[1-9][0-9.]*% +queries");
  eventually_shows({"list"}, "no +[1-9][0-9.]*%\n");
  eventually_shows({"get", kWorld}, "load +[1-9].*time so far .*queries [0-9]");
}

TEST_F(Physctl, AProfileNamesTheCostliestBodiesAndSubscribers) {
  CreateExample("drop");
  FrameStream stream = client_.WatchWorlds(Parse<v1::WatchWorldsRequest>(
      "worlds: 'world' every: 2 interest { region { follow: 2 radius: 9 } }"));
  ASSERT_TRUE(stream.Next());
  Step(40);
  EXPECT_THAT(Succeed({"profile", kWorld}),
              AllOf(ContainsRegex("steps .*  characters .*edits .*queries "
                                  ".*publishing .*storing .*all "),
                    ContainsRegex("COSTLIEST BODIES.*crate #2 +[0-9.]+%"),
                    ContainsRegex("COSTLIEST SUBSCRIBERS.*127.0.0.1:[0-9]+ .*"
                                  "region around body 2, every 2 ticks")));
}

}  // namespace
}  // namespace physd::e2e
