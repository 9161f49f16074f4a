// Bad input names its field, and leaves the world as it was.
#include "tests/server/service_test.h"

namespace physd::test {
namespace {

struct BadCommand {
  std::string command;
  std::string path;
  absl::StatusCode code = kInvalid;
};

class Refusals : public ServiceTest {
 protected:
  void SetUp() override {
    Create(kFloor + SceneBody(2, kBall, At(0, 0.5)) +
           "shapes { key: 'spare' value { plane {} } }"
           "joints { id: 1 body_b: 2 distance { limit { max: 9 } } }");
    Step(60);
  }

  std::string Contents() {
    v1::World world = GetWorld();
    // A refusal takes time too.
    world.clear_profile();
    world.clear_load();
    return world.SerializeAsString() +
           Call(&Stub::ListBodies, "world: 'w'").SerializeAsString() +
           Call(&Stub::ListJoints, "world: 'w'").SerializeAsString();
  }

  // Each comes last in a batch of good commands.
  void ExpectRefused(const std::vector<BadCommand>& cases) {
    const std::string before = Contents();
    for (const BadCommand& bad : cases) {
      const std::string batch =
          BatchOf({"add_body {" + BodyFields(3, kCube) + "}",
                   "teleport { id: 2 position { y: 9 } }", bad.command});
      EXPECT_TRUE(Refused(StatusOf(&Stub::ApplyCommands, batch), bad.code,
                          "commands[2]." + bad.path));
      ASSERT_EQ(Contents(), before) << bad.command;
    }
  }

  static BadCommand BadShape(const std::string& shape,
                             const std::string& path) {
    return {"add_collider { body_id: 2 shape {" + shape + "} }",
            "add_collider.shape." + path};
  }

  static BadCommand BadJoint(const std::string& kind, const std::string& path) {
    return {"add_joint { body_b: 2 " + kind + "}", "add_joint." + path};
  }
};

TEST_F(Refusals, OfIds) {
  ExpectRefused({
      {"remove_body { id: 9 }", "remove_body.id", kNotFound},
      {"update_body { id: 9 }", "update_body.id", kNotFound},
      {"remove_collider { id: 9 }", "remove_collider.id", kNotFound},
      {"update_collider { id: 9 }", "update_collider.id", kNotFound},
      {"remove_joint { id: 9 }", "remove_joint.id", kNotFound},
      {"update_joint { id: 1 body_a: 9 }", "update_joint.body_a", kNotFound},
      {"teleport { id: 9 }", "teleport.id", kNotFound},
      {"set_velocity { id: 9 }", "set_velocity.id", kNotFound},
      {"apply_impulse { id: 9 }", "apply_impulse.id", kNotFound},
      {"wake_body {}", "wake_body.id", kNotFound},
      {"sleep_body {}", "sleep_body.id", kNotFound},
      {"add_collider { body_id: 9 }", "add_collider.body_id", kNotFound},
      {"add_collider { body_id: 2 shape_name: 'x' }", "add_collider.shape_name",
       kNotFound},
      {"remove_shape { name: 'x' }", "remove_shape.name", kNotFound},
      {"add_body { id: 3 }", "add_body.id", kTaken},
      {"add_body { colliders { id: 3 " + kBall + "} }",
       "add_body.colliders[0].id", kTaken},
      {"add_joint { id: 1 body_b: 2 fixed {} }", "add_joint.id", kTaken},
      {"add_shape { name: 'spare'" + kBall + "}", "add_shape.name", kTaken},
      {"add_body { id: 2147483648 }", "add_body.id"},
      {"set_kinematic_target { id: 2 }", "set_kinematic_target.id",
       kWrongState},
      {"", "kind"},
  });
}

TEST_F(Refusals, OfBodiesAndColliders) {
  ExpectRefused({
      {"add_body { position { x: nan } }", "add_body.position.x"},
      {"add_body { rotation {} }", "add_body.rotation"},
      {"add_body { mass: -1 }", "add_body.mass"},
      {"add_body { type: 7 }", "add_body.type"},
      {"add_body { name: '" + std::string(257, 'n') + "' }", "add_body.name"},
      {"add_body { colliders {} }", "add_body.colliders[0].shape"},
      {"update_body { id: 2 center_of_mass { y: inf } }",
       "update_body.center_of_mass.y"},
      {"update_body { id: 2 inertia { z: -1 } }", "update_body.inertia.z"},
      {"update_body { id: 2 linear_velocity { z: inf } }",
       "update_body.linear_velocity.z"},
      {"update_body { id: 2 swept_ccd { max_impacts: 17 } }",
       "update_body.swept_ccd.max_impacts"},
      {"update_body { id: 2 colliders {} }", "update_body.colliders"},
      {"update_body { id: 2 } restore_defaults { paths: 'colour' }",
       "restore_defaults"},
      {"update_collider { id: 2 restitution: 2 }",
       "update_collider.restitution"},
      {"update_collider { id: 2 scale { x: 1 y: 1 } }",
       "update_collider.scale.z"},
      {"update_collider { id: 2 one_way_normal {} }",
       "update_collider.one_way_normal"},
      {"teleport { id: 2 position { y: 2e9 } }", "teleport.position.y"},
      {"set_velocity { id: 2 angular { x: nan } }", "set_velocity.angular.x"},
      {"apply_impulse { id: 2 point { x: nan } }", "apply_impulse.point.x"},
      {"set_kinematic_target { id: 2 ticks: 0 }", "set_kinematic_target.ticks"},
  });
}

TEST_F(Refusals, OfShapes) {
  ExpectRefused({
      BadShape("", "kind"),
      BadShape("sphere { radius: nan }", "sphere.radius"),
      BadShape("box { half_extents { x: 1 y: -1 z: 1 } }",
               "box.half_extents.y"),
      BadShape("capsule { half_height: 1 }", "capsule.radius"),
      BadShape("cylinder { radius: -1 half_height: 1 }", "cylinder.radius"),
      BadShape("cone { radius: -1 half_height: 1 }", "cone.radius"),
      BadShape("convex_hull { points {} points { x: 1 } points { y: 1 } "
               "points { x: 1 y: 1 } }",
               "convex_hull"),
      BadShape("convex_hull { packed_points: [1, 2] }",
               "convex_hull.packed_points"),
      BadShape("triangle_mesh { packed_vertices: [0, 0, 0, 1, 0, 0, 0, 1, 0] "
               "indices: [0, 1, 3] }",
               "triangle_mesh.indices[2]"),
      BadShape("height_field { columns: 2 rows: 2 heights: 0 }",
               "height_field.heights"),
      BadShape("polyline { points {} points { x: 1 } }", "polyline"),
  });
}

TEST_F(Refusals, OfJoints) {
  ExpectRefused({
      BadJoint("", "kind"),
      BadJoint("body_a: 2 fixed {}", "body_b"),
      BadJoint("frame_a { position { x: nan } } fixed {}",
               "frame_a.position.x"),
      BadJoint("distance { length: -1 }", "distance.length"),
      BadJoint("revolute { limit { min: 1 max: 0 } }", "revolute.limit.min"),
      BadJoint("prismatic { motor { max_force: -1 } }",
               "prismatic.motor.max_force"),
      BadJoint("spherical { twist { spring { frequency_hz: -1 } } }",
               "spherical.twist.spring.frequency_hz"),
      BadJoint("six_axis { angular_y { limit { softness { damping: -1 } } } }",
               "six_axis.angular_y.limit.softness.damping"),
      BadJoint("six_axis { cone_limits { axes { x: true } } }",
               "six_axis.cone_limits[0].axes"),
  });
}

TEST_F(Refusals, OfSettings) {
  ExpectRefused({
      {"update_settings { tick_rate_hz: 10001 }",
       "update_settings.tick_rate_hz"},
      {"update_settings { planar: true }", "update_settings.planar"},
      {"update_settings { velocity_iterations: [1, 0] }",
       "update_settings.velocity_iterations[1]"},
      {"update_settings { substeps: 3 velocity_iterations: [1, 1] }",
       "update_settings.velocity_iterations"},
  });
}

TEST_F(Refusals, OfAFieldFromANewerClient) {
  auto request = Parse<v1::ApplyCommandsRequest>(BatchOf({"add_body {}"}));
  v1::Body* body = request.mutable_commands(0)->mutable_add_body();
  body->GetReflection()->MutableUnknownFields(body)->AddVarint(999, 1);
  EXPECT_TRUE(Refused(Try(&Stub::ApplyCommands, request).status(), kInvalid,
                      "commands[0].add_body.999"));
}

TEST_F(Refusals, OfABadBatchForLaterComeAtOnce) {
  EXPECT_TRUE(
      Refused(StatusOf(&Stub::ApplyCommands,
                       BatchOf({"add_body { mass: nan }"}) + "tick: 99"),
              kInvalid, "commands[0].add_body.mass"));
}

TEST_F(Refusals, OfAFullQueueEndOnceItDrains) {
  auto request = Parse<v1::ApplyCommandsRequest>("world: 'w' tick: 61");
  v1::Body& body = *request.add_commands()->mutable_update_body();
  body.set_id(2);
  body.set_user_data(std::string(4096, 'u'));
  while (request.commands_size() < 2048)
    *request.add_commands() = request.commands(0);
  for (int i = 0; i < 7; ++i)
    ASSERT_TRUE(Try(&Stub::ApplyCommands, request).ok());
  request.set_tick(62);
  EXPECT_TRUE(Refused(Try(&Stub::ApplyCommands, request).status(),
                      absl::StatusCode::kResourceExhausted, "tick"));
  Step();
  EXPECT_TRUE(Try(&Stub::ApplyCommands, request).ok());
}

TEST_F(Refusals, OfTooManyCommands) {
  auto request = Parse<v1::ApplyCommandsRequest>("world: 'w'");
  for (int i = 0; i <= 100'000; ++i) request.add_commands();
  EXPECT_TRUE(Refused(Try(&Stub::ApplyCommands, request).status(),
                      absl::StatusCode::kResourceExhausted, "commands"));
}

}  // namespace
}  // namespace physd::test
