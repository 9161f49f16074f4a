#include <csignal>
#include <deque>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "tests/e2e/physctl.h"

namespace physd::e2e {
namespace {

// The least that a fleet's proxy must do. tests/deploy tries the real one.
constexpr char kProxyConfiguration[] = R"(
defaults
  mode http
  timeout connect 2s
  timeout client 1m
  timeout server 1m
  retries 0
  http-error status 503 hdr grpc-status 14 hdr grpc-message "the proxy cannot reach the daemon"
backend none
  http-request return status 200 hdr grpc-status 5 hdr grpc-message "no such shard"
frontend fleet
  use_backend shard-0 unless { req.hdr(physd-shard) -m found }
  use_backend shard-%[req.hdr(physd-shard)]
  default_backend none
  http-after-response set-status 200
  http-after-response set-header content-type application/grpc
)";

// Three daemons behind HAProxy, to which `address_` and `client_` lead.
class Fleet : public Physctl {
 protected:
  void SetUp() override {
    const std::string socket = folder_ / "proxy";
    std::string text = absl::StrCat(kProxyConfiguration, "  bind unix@", socket,
                                    " proto h2\n");
    for (int shard = 0; shard < 3; ++shard) {
      addresses_.push_back(AddressOf(shards_.emplace_back(
          Serve({absl::StrCat("--shard=", shard), "--max-worlds=3"}))));
      absl::StrAppend(&text, "backend shard-", shard, "\n  server daemon ",
                      addresses_.back(), " proto h2\n");
    }
    proxy_.emplace(std::vector<std::string>{"/usr/sbin/haproxy", "-db", "-f",
                                            WriteFile("proxy.cfg", text)});
    address_ = "unix:" + socket;
    client_ = Client({.server = address_});
    ASSERT_TRUE(Eventually([&] { return client_.CheckHealth().ok(); }));
  }

  std::string Place(const std::string& name) {
    return Must(client_.Create(name, {})).name();
  }

  std::deque<Process> shards_;
  std::vector<std::string> addresses_;
  std::optional<Process> proxy_;
};

TEST_F(Fleet, WorldsSpreadOverTheShardsThatWillHaveThem) {
  EXPECT_EQ(Place("a"), "0/a");
  EXPECT_EQ(Place("b"), "1/b");
  EXPECT_EQ(client_.Create("b", {}).status().code(),
            absl::StatusCode::kAlreadyExists);
  EXPECT_THAT(Refuse({"drain"}), HasSubstr("from 0 to 2"));
  EXPECT_EQ(Succeed({"drain", "2"}), "shard 2 is drained\n");
  EXPECT_EQ(Place("c"), "0/c");
  EXPECT_THAT(Succeed({"fork", "1/b", "d"}), HasSubstr("created 1/d"));
  Place("e");
  Place("f");
  EXPECT_THAT(Refuse({"create", "g"}),
              ContainsRegex("no shard can.*--max-worlds.*shard 2: .*drain"));
}

TEST_F(Fleet, PagesCoverEveryShardOnce) {
  for (const char* name : {"0/a", "0/b", "0/c", "2/a"}) Place(name);
  std::vector<std::string> names;
  v1::ListWorldsRequest request;
  request.set_page_size(2);
  do {
    const v1::ListWorldsResponse page = Must(client_.ListWorlds(request));
    for (const v1::World& world : page.worlds()) names.push_back(world.name());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_THAT(names, testing::ElementsAre("0/a", "0/b", "0/c", "2/a"));
}

TEST_F(Fleet, AShardThatIsDownIsNamedAndPassedOver) {
  Place("2/a");
  shards_[1].Signal(SIGKILL);
  shards_[1].Finish();
  const Outcome listed = Process(Command({"list"})).Finish();
  EXPECT_THAT(listed.output, HasSubstr("2/a"));
  EXPECT_THAT(listed.errors, HasSubstr("shard 1 is unreachable"));
  EXPECT_EQ(Place("b"), "0/b");
  EXPECT_EQ(Place("c"), "0/c");
  Succeed({"health", "2"});
  EXPECT_THAT(Refuse({"health", "1"}), Not(HasSubstr("no daemon")));
}

TEST_F(Fleet, OneShardOnItsOwnIsAFleetOfOne) {
  const Client direct({.server = addresses_[2]});
  EXPECT_EQ(Must(direct.Create("a", {})).name(), "2/a");
  EXPECT_EQ(Must(direct.ListAllWorlds()).worlds.size(), 1);
}

TEST_F(Fleet, StreamsFindTheirShard) {
  Place("0/a");
  EXPECT_THAT(Succeed({"simulate", ExampleScene("drop"), "--ticks=40"}),
              HasSubstr("collision started"));
  EXPECT_EQ(Process({GAME_SERVER_PATH, address_, "5"}).Finish().status, 0);
  const auto report = nlohmann::json::parse(
      Succeed({"load", ExampleScene("drop"), "--worlds=5", "--duration=0.8",
               "--min-on-time=0", "--json"}));
  EXPECT_EQ(report["shards"], 3);
  EXPECT_EQ(report["streams"], 3);
  EXPECT_GT(report["events"], 0);
  EXPECT_EQ(WorldCount(), 1);
}

TEST_F(Fleet, ABatchForAShardThatIsDownIsNotSentAgain) {
  v1::ApplyCommandsRequest batch;
  batch.set_world(Place("1/w"));
  shards_[1].Signal(SIGKILL);
  shards_[1].Finish();
  // Until then the proxy may still hold a connection to it.
  ASSERT_TRUE(Eventually([&] {
    return client_.CheckHealth(1).message() ==
           "the proxy cannot reach the daemon";
  }));
  EXPECT_EQ(client_.ApplyCommands(batch).status(),
            absl::UnavailableError("the proxy cannot reach the daemon"));
}

TEST_F(Fleet, ALoadRidesOutOneShardsRestart) {
  const std::string recording = TEST_DATA_PATH "/version_2.recording";
  Process load(Command({"load", recording, "--worlds=3", "--duration=4",
                        "--min-on-time=0", "--max-outage=1m", "--json"}));
  const auto all_run = [&] {
    const std::vector<v1::World> worlds = Must(client_.ListAllWorlds()).worlds;
    return worlds.size() == 3 &&
           std::ranges::none_of(worlds, &v1::World::paused);
  };
  ASSERT_TRUE(Eventually(all_run));
  shards_[1].Signal(SIGKILL);
  shards_[1].Finish();
  shards_[1] = Process(Serve({"--shard=1", "--listen=" + addresses_[1]}));
  EXPECT_TRUE(Eventually(all_run));
  const Outcome outcome = load.Finish();
  ASSERT_EQ(outcome.status, 0) << outcome.errors;
  const auto gaps = nlohmann::json::parse(outcome.output)["interruptions"];
  ASSERT_EQ(gaps.size(), 1);
  EXPECT_EQ(gaps[0]["shard"], 1);
  EXPECT_EQ(gaps[0]["worlds_remade"], 1);
  EXPECT_EQ(WorldCount(), 0);
}

}  // namespace
}  // namespace physd::e2e
