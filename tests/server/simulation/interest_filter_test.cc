// Mirrors that are kept from filtered frames, against a search of all bodies.
#include <algorithm>
#include <deque>
#include <random>

#include "server/codec/vectors.h"
#include "tests/server/simulation/simulation_test.h"
#include "tests/server/simulation/subscriber.h"

namespace physd::test {
namespace {

constexpr int kBodies = 70;

// What an interest takes in, worked out anew from stream.proto each time.
class Expected {
 public:
  Expected(const World& world, const std::string& interest)
      : world_(world), interest_(Parse<v1::Interest>(interest)) {
    Update();
  }

  void Update() {
    const v1::Region& region = interest_.region();
    Vector3 center = server::Read(region.center());
    const auto followed = world_.GetState(BodyId{region.follow()});
    if (followed.ok()) {
      const Vector3& at = followed->pose.position;
      center = {center.x + at.x, center.y + at.y, center.z + at.z};
    }
    if (followed.ok() || region.follow() == 0) center_ = center;
    const std::set<BodyId> before = std::exchange(near_, {});
    if (!center_) return;
    world_.ForEachBodyNear(*center_, server::Read(region.half_extents()),
                           region.radius() + region.margin(),
                           [&](BodyId id, double gap) {
                             if (gap <= region.radius() || before.contains(id))
                               near_.insert(id);
                           });
  }

  void Check(const Mirror& mirror) const {
    std::set<uint64_t> bodies;
    std::set<uint64_t> colliders;
    for (const BodyId id : world_.BodyIds()) {
      if (!Sees(id)) continue;
      bodies.insert(server::Number(id));
      const BodyDefinition body = *world_.GetBody(id);
      for (const auto& collider : body.colliders)
        colliders.insert(server::Number(collider.id));
    }
    ASSERT_EQ(KeysOf(mirror.bodies), bodies);
    ASSERT_EQ(KeysOf(mirror.colliders), colliders);
    ASSERT_EQ(KeysOf(mirror.joints), Joints());
    ASSERT_EQ(mirror.touching, Touches());
    for (const auto& [id, body] : mirror.bodies) {
      const BodyState state = *world_.GetState(BodyId{id});
      ASSERT_EQ(server::ReadPose(body), state.pose) << id;
    }
  }

 private:
  template <typename Table>
  static std::set<uint64_t> KeysOf(const Table& table) {
    std::set<uint64_t> keys;
    for (const auto& entry : table) keys.insert(entry.first);
    return keys;
  }

  bool IsNear(BodyId id) const {
    return !interest_.has_region() || near_.contains(id);
  }

  bool IsSelected(BodyId id) const {
    const auto& listed = interest_.bodies();
    const auto in_layers = [&](const ColliderDefinition& collider) {
      return (collider.filter.layers & interest_.layers()) != 0;
    };
    return (listed.empty() ||
            std::ranges::count(listed, server::Number(id)) > 0) &&
           (!interest_.has_layers() ||
            std::ranges::any_of(world_.GetBody(id)->colliders, in_layers));
  }

  bool Sees(BodyId id) const { return IsNear(id) && IsSelected(id); }

  std::set<uint64_t> Joints() const {
    std::set<uint64_t> joints;
    for (const JointId id : world_.JointIds()) {
      const JointDefinition joint = *world_.GetJoint(id);
      if (Sees(joint.body_a) && Sees(joint.body_b))
        joints.insert(server::Number(id));
    }
    return joints;
  }

  std::set<std::pair<uint64_t, uint64_t>> Touches() const {
    std::set<std::pair<uint64_t, uint64_t>> touches;
    for (const auto& [a, b, collider_a, collider_b, sensor] :
         world_.TouchingPairs()) {
      if (IsNear(a) && IsNear(b) && (IsSelected(a) || IsSelected(b)))
        touches.emplace(server::Number(collider_a), server::Number(collider_b));
    }
    return touches;
  }

  const World& world_;
  const v1::Interest interest_;
  std::optional<Vector3> center_;
  std::set<BodyId> near_;
};

class RandomGame : public SimulationTest,
                   public testing::WithParamInterface<int> {
 protected:
  struct Player {
    std::string interest;
    Subscriber subscriber;
    Expected expected;
  };

  int Below(int count) { return static_cast<int>(random() % count); }
  double Within(double most) {
    return std::uniform_real_distribution(-most, most)(random);
  }
  std::string Anywhere() { return At(Within(12), 2 + Within(1), Within(12)); }
  std::string Velocity() {
    return absl::StrCat("{ x: ", Within(8), " z: ", Within(8), " }");
  }

  std::string NewBody(int id) {
    const std::string second =
        Below(4) == 0 ? "colliders {" + kBall + At(2) + "}" : "";
    return BodyFields(
        id,
        absl::StrCat(Below(2) == 0 ? kBall : kCube,
                     " filter { layers: ", 1 + Below(3), " }"),
        Anywhere() + second +
            "sleep_seconds: 0.1 linear_damping: 1 linear_velocity " +
            Velocity());
  }

  std::string Edit() {
    const int number = 2 + Below(Below(3) == 0 ? 3 : kBodies);
    const std::string id = absl::StrCat("id: ", number, " ");
    const std::vector<std::string> edits = {
        "teleport {" + id + Anywhere() + "}",
        "set_velocity {" + id + "linear " + Velocity() + "}",
        "set_kinematic_target {" + id + Anywhere() + "ticks: 20 }",
        "remove_body {" + id + "}",
        "add_body {" + NewBody(number) + "}",
        "remove_body {" + id + "} } commands { add_body {" + NewBody(number) +
            "}",
        absl::StrCat("update_body {", id, "type: ", 1 + Below(3), "}"),
        absl::StrCat("update_body {", id, "disabled: ", Below(3) == 0, "}"),
        absl::StrCat("update_collider {", id, "filter { layers: ", 1 + Below(3),
                     "}", At(Within(3)), "}"),
        "remove_collider {" + id + "}",
        absl::StrCat("add_joint { body_a: ", number, " body_b: ", number + 1,
                     " distance { limit { max: 30 } } }")};
    return "commands {" + edits[Below(static_cast<int>(edits.size()))] + "}";
  }

  // Some players read at once, some after the tick has gone, and some later.
  void Publish() {
    std::vector<Player*> late;
    PublishChanges(model(), [&](const auto& tick) {
      for (Player& player : players) {
        player.subscriber.Follow(tick);
        player.expected.Update();
        const int choice = Below(4);
        if (choice == 0) late.push_back(&player);
        if (choice > 1) Read(player);
      }
    });
    for (Player* player : late) Read(*player);
  }

  void Read(Player& player) {
    SCOPED_TRACE(
        absl::StrCat(player.interest, " at tick ", simulation->world().tick()));
    entered += player.subscriber.Read().entered_bodies_size();
    player.expected.Check(player.subscriber.mirror());
  }

  std::mt19937 random{static_cast<uint32_t>(GetParam())};
  std::deque<Player> players;
  int entered = 0;
};

TEST_P(RandomGame, EveryMirrorHasWhatItsInterestTakesIn) {
  std::string scene = kFloor;
  for (int id = 2; id < 2 + kBodies; ++id)
    scene += "bodies {" + NewBody(id) + "}";
  Load(scene);
  for (const char* interest :
       {"", "region { radius: 6 }", "region { follow: 2 radius: 5 }",
        "region { follow: 3 radius: 3 margin: 2 center { x: 1 } }",
        "region { follow: 4 half_extents { x: 7 y: 9 z: 2 } } layers: 1",
        "layers: 2", "bodies: [2, 3, 4, 5]"}) {
    players.push_back({interest, Subscriber(model(), interest),
                       Expected(simulation->world(), interest)});
  }
  for (int round = 0; round < 300 && !HasFailure(); ++round) {
    // An edit that does not fit its body is refused, which is as good a case.
    if (Below(2) == 0) Apply(Edit()).IgnoreError();
    if (Below(4) != 0) Step();
    Publish();
  }
  // Otherwise the game has tried too little.
  EXPECT_GT(entered, 50);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomGame, testing::Range(1, 5));

}  // namespace
}  // namespace physd::test
