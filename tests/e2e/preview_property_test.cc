// A paused world that has followed any saves equals one made from the last.
#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>

#include "physd/scenes.h"
#include "tests/e2e/preview.h"

namespace physd::e2e {
namespace {

// For each kind, groups of alternatives, of which a thing gets at most one.
constexpr char kChoices[] = R"({
  "settings": [
    [{"substeps": 8}, {"velocity_iterations": [1, 2]}, {"velocity_iterations": [3, 1, 1, 1]}],
    [{"gravity": {"x": 1}}, {"gravity": {}}], [{"length_unit": 2}], [{"sleep_speed": 0}]],
  "body": [
    [{"type": "BODY_TYPE_STATIC"}, {"type": "BODY_TYPE_KINEMATIC"}, {"character": {}},
     {"character": {"step_height": 0.1}}, {"linear_velocity": {"x": 1}}, {"angular_velocity": {"z": 2}}],
    [{"position": {"x": 4}}, {"position": {"y": 9}}], [{"rotation": {"y": 1}}],
    [{"mass": 3}, {"mass": 0}], [{"gravity_scale": 0}],
    [{"locked_axes": {"linear_x": true}}, {"locked_axes": {"angular_y": true}}],
    [{"swept_ccd": {}}, {"swept_ccd": {"max_impacts": 2}}]],
  "collider": [
    [{"friction": 0}, {"static_friction": 2}], [{"sensor": true}], [{"position": {"z": 1}}],
    [{"scale": {"x": 2, "y": 2, "z": 2}}], [{"filter": {"mask": 6}}, {"filter": {"layers": 2}}]],
  "joint": [
    [{"break_force": 5}], [{"frame_a": {"position": {"x": 1}}}, {"frame_a": {"rotation": {"z": 1}}}]],
  "geometry": [{"shape": {"sphere": {"radius": 1}}}, {"shape_name": "x"}, {"shape_name": "y"}],
  "shape": [{"sphere": {"radius": 2}}, {"sphere": {"radius": 3}}, {"capsule": {"radius": 1}}],
  "kind": [{"fixed": {}}, {"revolute": {}}, {"revolute": {"limit": {"max": 1}}},
           {"revolute": {"motor": {}}}, {"distance": {"length": 2}}]})";

class SceneDice {
 public:
  explicit SceneDice(int seed) : random_(seed) {}

  json Roll() {
    json scene = {
        {"settings", Dressed("settings", json::object())},
        {"shapes",
         {{"x", Pick(choices_["shape"])}, {"y", Pick(choices_["shape"])}}}};
    std::vector<int> ids = {1, 2, 3, 4, 5, 6, 7};
    std::ranges::shuffle(ids, random_);
    ids.resize(3 + random_() % 4);
    for (int id : ids) {
      json body = Dressed("body", {{"id", id}});
      for (size_t left = random_() % 3; left > 0; --left)
        body["colliders"].push_back(
            Dressed("collider", Pick(choices_["geometry"])));
      scene["bodies"].push_back(body);
    }
    for (size_t left = random_() % 3; left > 0; --left) {
      json joint = Dressed("joint", Pick(choices_["kind"]));
      joint.update({{"body_a", random_() % 2 * ids[0]}, {"body_b", ids[left]}});
      scene["joints"].push_back(joint);
    }
    return scene;
  }

 private:
  json Pick(const json& list) { return list[random_() % list.size()]; }

  json Dressed(const std::string& kind, json thing) {
    if (kind != "settings") thing["name"] = Pick(json::array({"a", "b", "c"}));
    for (const json& group : choices_[kind]) {
      if (random_() % 2 == 0) thing.update(Pick(group));
    }
    return thing;
  }

  std::mt19937 random_;
  const json choices_ = json::parse(kChoices);
};

// A world's contents, in an order and a form that no id or shape name affects.
std::multiset<std::string> ContentsOf(const Client& client,
                                      const std::string& world) {
  v1::ExportSceneRequest request;
  request.set_world(world);
  v1::Scene scene = Must(client.ExportScene(request));
  std::multiset<std::string> contents = {scene.settings().ShortDebugString()};
  std::map<uint64_t, std::string> bodies;
  for (v1::Body body : scene.bodies()) {
    const uint64_t id = body.id();
    body.clear_id();
    body.clear_character_state();
    // Moving the centre of mass rounds the origin.
    const auto near = [](double x) { return std::round(x * 1e9) / 1e9 + 0.0; };
    const v1::Vector3& at = body.position();
    *body.mutable_position() =
        MakeVector(near(at.x()), near(at.y()), near(at.z()));
    google::protobuf::RepeatedPtrField<v1::Collider> colliders;
    colliders.Swap(body.mutable_colliders());
    contents.insert(bodies[id] = body.ShortDebugString());
    for (v1::Collider& collider : colliders) {
      if (collider.has_shape_name()) {
        const v1::Shape& shape = scene.shapes().at(collider.shape_name());
        *collider.mutable_shape() = shape;
      }
      collider.clear_id();
      collider.clear_body_id();
      contents.insert(collider.ShortDebugString() + " on " + bodies[id]);
    }
  }
  for (v1::Joint& joint : *scene.mutable_joints()) {
    const std::string ends =
        " from " + bodies[joint.body_a()] + " to " + bodies[joint.body_b()];
    joint.clear_id();
    joint.clear_body_a();
    joint.clear_body_b();
    contents.insert(joint.ShortDebugString() + ends);
  }
  return contents;
}

class RandomSaves : public PreviewTest,
                    public testing::WithParamInterface<int> {};

TEST_P(RandomSaves, LeaveTheWorldThatTheLastWouldMake) {
  SceneDice dice(GetParam());
  Start("level.json", dice.Roll());
  for (int round = 0; round < 8; ++round) {
    const json scene = dice.Roll();
    const std::string fresh = "fresh-" + std::to_string(round);
    Succeed(
        {"create", fresh, WriteFile("fresh.json", scene.dump()), "--paused"});
    ASSERT_FALSE(HasFailure());
    ASSERT_THAT(Save(scene), testing::StartsWith("world: "));
    ASSERT_THAT(ContentsOf(client_, kWorld),
                testing::ContainerEq(ContentsOf(client_, fresh)));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomSaves, testing::Range(0, 3));

}  // namespace
}  // namespace physd::e2e
