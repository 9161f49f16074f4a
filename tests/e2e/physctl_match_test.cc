// What physctl does with the worlds of game servers: owners, labels, and
// queries and events that need a mark.
#include "physd/world_handle.h"
#include "tests/e2e/physctl.h"

namespace physd::e2e {
namespace {

TEST_F(Physctl, FindsWorldsByTheirLabels) {
  Succeed({"create", "--label", "mode=duel", "one", "--label=region=eu=1"});
  Succeed({"fork", "one", "two", "--label=mode=race", "--lease=60",
           "--pause-on-lapse"});
  EXPECT_THAT(Succeed({"get", "one"}),
              ContainsRegex("labels +mode=duel region=eu=1"));
  EXPECT_THAT(Succeed({"get", "two"}), HasSubstr("60 s, then it is paused"));
  EXPECT_THAT(Succeed({"list", "--label=mode"}),
              AllOf(HasSubstr("one"), HasSubstr("two")));
  EXPECT_THAT(Succeed({"list", "--label=mode=race"}),
              AllOf(Not(HasSubstr("one")), HasSubstr("two")));
  EXPECT_THAT(Succeed({"list", "--label=region", "--label=mode"}),
              AllOf(HasSubstr("one"), Not(HasSubstr("two"))));
  EXPECT_EQ(Succeed({"label", "one", "region=", "map=a\x1b"}),
            "labels of one: map=a\\x1b mode=duel\n");

  EXPECT_THAT(Refuse({"label", "one", "mode"}, 2), HasSubstr("KEY=VALUE"));
  EXPECT_THAT(Refuse({"label", "one", "a=\xff"}, 2), HasSubstr("UTF-8"));
  EXPECT_THAT(Refuse({"list", "--label=\xff"}, 2), HasSubstr("UTF-8"));
  EXPECT_THAT(Refuse({"create", "three", "--pause-on-lapse"}, 2),
              HasSubstr("--lease"));
}

TEST_F(Physctl, SaysWhoOwnsAWorldAndHowToClaimIt) {
  Succeed({"create", "match", "--paused", "--owner=server-1"});
  EXPECT_THAT(Succeed({"get", "match"}), ContainsRegex("owner +server-1"));
  for (const std::vector<std::string>& write :
       {std::vector<std::string>{"step", "match"},
        {"apply", "match", R"({"add_body": {}})"},
        {"restore", "match", "--start"},
        {"label", "match", "a=b"}}) {
    EXPECT_THAT(Refuse(write), AllOf(HasSubstr("match is owned by server-1"),
                                     HasSubstr("`physctl claim match`")));
  }
  const WorldHandle world(client_, "match");
  Must(world.Claim("server-2"));
  EXPECT_THAT(Succeed({"claim", "match", "server-3"}),
              HasSubstr("match is owned by server-3"));
  EXPECT_EQ(world.Step().status().code(), absl::StatusCode::kAborted);
  EXPECT_EQ(Succeed({"claim", "match"}), "match has no owner\n");
  Succeed({"step", "match"});
}

TEST_F(Physctl, ShowsAQuerysOwnFailureBesideTheOthersAnswers) {
  CreateExample("drop");
  const std::string ray =
      R"("ray_cast": {"origin": {"y": 20}, "direction": {"y": -1}})";
  const Outcome outcome =
      Process(Command({"query", kWorld,
                       "[{" + ray + ", \"at_tick\": 9}, {" + ray + "}]"}))
          .Finish();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("queries[0]: failed: at_tick"),
                                    HasSubstr("queries[1]: body 2")));
  EXPECT_THAT(outcome.errors, HasSubstr("1 of the 2 queries failed"));
}

TEST_F(Physctl, MarksTheEventsThatNoStepCaused) {
  CreateExample("drop");
  Step(40);
  Process watch(Command({"watch", kWorld}));
  std::string line;
  do {
    line = watch.ReadLine();
  } while (!line.empty() && line.find("collision") == std::string::npos);
  EXPECT_THAT(line, ContainsRegex("collision started.* \\(synthetic\\)"));
  Apply("commands {teleport {id: 2 position {y: 50}}}");
  Step(1);
  EXPECT_EQ(WorldHandle(client_, kWorld).Delete(), absl::OkStatus());
  EXPECT_THAT(watch.Finish().output, HasSubstr("crate #2, separated\n"));
}

}  // namespace
}  // namespace physd::e2e
