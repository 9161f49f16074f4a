// Every field reaches the engine, at creation and by update. Reads come from
// the engine's own definitions, so a field that was dropped would be missed.
#include <algorithm>
#include <set>

#include "tests/server/service_test.h"

namespace physd::test {
namespace {

using Fields = ServiceTest;

// The names of the message's own fields that `text` leaves out.
template <typename Message>
std::set<std::string> FieldsNotIn(const std::string& text) {
  std::vector<const google::protobuf::FieldDescriptor*> given;
  Message::GetReflection()->ListFields(Parse<Message>(text), &given);
  std::set<std::string> names;
  for (int i = 0; i < Message::descriptor()->field_count(); ++i) {
    names.insert(Message::descriptor()->field(i)->name());
  }
  for (const auto* field : given) names.erase(field->name());
  return names;
}

// A mask of the fields that `text` sets.
template <typename Message>
std::string MaskOf(const std::string& text) {
  std::vector<const google::protobuf::FieldDescriptor*> given;
  Message::GetReflection()->ListFields(Parse<Message>(text), &given);
  std::string mask = " restore_defaults {";
  for (const auto* field : given) mask += " paths: '" + field->name() + "'";
  return mask + "}";
}

TEST_F(Fields, OfSettings) {
  const std::string fields = R"(
      tick_rate_hz: 90 substeps: 2 velocity_iterations: [3, 1] gravity { z: 1 }
      length_unit: 100 collision_only: true contact_frequency_hz: 20
      contact_damping_ratio: 2 max_push_out_speed: 7 warm_start_coefficient: 0.5
      restitution_threshold: 4 contact_tolerance: 0.25 speculative_margin: 6
      disable_sleeping: true sleep_speed: 8 sleep_seconds: 9
      max_effort: 4 history_seconds: 2 bounds_min { x: -1 y: -2 z: -3 }
      bounds_max { x: 4 y: 5 z: 6 })";
  EXPECT_THAT(FieldsNotIn<v1::WorldSettings>(fields),
              testing::ElementsAre("planar"));
  EXPECT_TRUE(Holds(Create("settings {" + fields + "}", "x").world().settings(),
                    fields));
  const std::string defaults = Create("").world().settings().DebugString();
  Apply({"update_settings {" + fields + "}"});
  EXPECT_TRUE(Holds(GetWorld().settings(), fields));
  Apply({"update_settings {}" + MaskOf<v1::WorldSettings>(fields)});
  EXPECT_EQ(GetWorld().settings().DebugString(), defaults);
}

TEST_F(Fields, OfABody) {
  const std::string fields = R"(
      name: 'n' user_data: '\000\377' type: BODY_TYPE_KINEMATIC position { x: 1 }
      rotation { y: 1 } linear_velocity { y: 2 } angular_velocity { y: 3 }
      mass: 4 center_of_mass { z: 0.5 } inertia { x: 1 y: 2 z: 3 }
      inertia_rotation { x: 1 } linear_damping: 0.1 angular_damping: 0.2
      gravity_scale: -1 force { x: 5 } torque { z: 6 }
      locked_axes { linear_x: true angular_z: true } dominance: -7
      gyroscopic: true speculative_margin: 0.3
      swept_ccd { mode: SWEEP_MODE_LINEAR linear_threshold: 1
                  angular_threshold: 2 include_dynamic: false max_impacts: 3 }
      disable_sleeping: true sleep_speed: 0.4 sleep_seconds: 2 group: 5
    ignored_bodies: [8, 9] max_linear_speed: 10 max_angular_speed: 11
      character { max_slope: 1 step_height: 2 snap_distance: 3 push_force: 4 })";
  EXPECT_THAT(
      FieldsNotIn<v1::Body>(fields),
      testing::ElementsAre("attachment", "attachment_state", "character_state",
                           "colliders", "disabled", "forces_state", "id",
                           "kinematic_target", "mass_properties", "sleeping",
                           "submersion", "vehicle", "vehicle_state"));
  Create("bodies { id: 1 " + fields + "} bodies { id: 2 }");
  EXPECT_TRUE(Holds(GetBody(1), fields));
  const std::string defaults = GetBody(2).DebugString();
  Apply({"update_body { id: 2 " + fields + "}", "update_body { id: 2 }"});
  EXPECT_TRUE(Holds(GetBody(2), fields));
  Apply({"update_body { id: 2 }" + MaskOf<v1::Body>(fields)});
  EXPECT_EQ(GetBody(2).DebugString(), defaults);
}

TEST_F(Fields, OfWhatABodyIsDoing) {
  const std::string fields = R"(
      character {} kinematic_target { position { x: 1 } rotation { y: 1 } ticks: 5 }
      character_state {
        input { velocity { x: 1 } jump_speed: 2 crouch: true rotation { x: 1 } number: 3 }
        input_number: 2 crouching: true grounded: true ground_body: 7
        ground_collider: 8 ground_normal { y: 1 } momentum { z: 4 }
        crushing_body: 5 crushing_collider: 6 crush_normal { x: 1 } })";
  Create("bodies { id: 1 " + fields + "} bodies { id: 2 }");
  Apply({"update_body { id: 2 " + fields + "}"});
  for (const int id : {1, 2}) EXPECT_TRUE(Holds(GetBody(id), fields));
}

TEST_F(Fields, WorldsShareEqualShapes) {
  const std::string mesh =
      "triangle_mesh { packed_vertices: [0,0,0, 1,0,0, 0,0,1] indices: [0,1,2] "
      "}";
  for (int i = 0; i < 10; ++i) {
    Create("shapes { key: 'level' value {" + mesh + "} }" +
               SceneBody(1, "shape_name: 'level'"),
           absl::StrCat("named", i));
    Create(SceneBody(1, "shape {" + mesh + "}"), absl::StrCat("inline", i));
  }
  EXPECT_EQ(host.services().shapes->size(), 1);
}

TEST_F(Fields, OfACollider) {
  const std::string fields = R"(
      name: 'n' user_data: 'u' scale { x: 1 y: 2 z: -3 } position { x: 1 }
      rotation { z: 1 } density: 5 friction: 0.1 static_friction: 0.2
      restitution: 0.3 rolling_resistance: 0.4
      friction_combine: COMBINE_MODE_MINIMUM
      restitution_combine: COMBINE_MODE_MULTIPLY filter { layers: 6 mask: 0 }
      sensor: true report_impacts: true one_way_normal { y: 1 }
      surface_velocity { x: 2 } standing_only: true
      reaction { mask: 3 min_speed: 1 kick_speed: 2 kick_velocity { y: 3 }
                 own: REACTION_EFFECT_DISABLE other: REACTION_EFFECT_REMOVE }
    water { density: 1 current { x: 2 } drag_coefficient: 3 linear_damping: 4
            angular_damping: 5 }
    field { acceleration { y: 1 } radial_acceleration: 2 planet_radius: 3
            air { density: 4 drag_coefficient: 5 wind { z: 6 } } }
    materials { name: 'ice' friction: 0.1 static_friction: 0.2 restitution: 0.3 })";
  EXPECT_THAT(FieldsNotIn<v1::Collider>(fields),
              testing::ElementsAre("body_id", "id", "shape", "shape_name",
                                   "shape_omitted"));
  Create(SceneBody(1, kCube + fields) + SceneBody(2, kCube));
  EXPECT_TRUE(Holds(GetBody(1).colliders(0), kCube + fields));
  const std::string defaults = GetBody(2).colliders(0).DebugString();
  Apply(
      {"update_collider { id: 2 " + fields + "}", "update_collider { id: 2 }"});
  EXPECT_TRUE(Holds(GetBody(2).colliders(0), kCube + fields));
  Apply({"update_collider { id: 2 }" + MaskOf<v1::Collider>(fields)});
  EXPECT_EQ(GetBody(2).colliders(0).DebugString(), defaults);
}

TEST_F(Fields, OfEveryKindOfJoint) {
  const std::string shared = R"(
      name: 'n' user_data: 'u' body_a: 1 body_b: 2
      frame_a { position { x: 1 } rotation { y: 1 } }
      frame_b { position { z: 2 } rotation { x: 1 } }
      linear_softness { frequency_hz: 5 damping_ratio: 0.5 }
      angular_softness { stiffness: 7 damping: 8 per_unit_mass: true }
      collide_connected: true break_force: 100 break_torque: 200 )";
  const std::string axis = R"(
      limit { min: 0.1 max: 0.9 softness { frequency_hz: 3 } }
      motor { target_velocity: 1 max_force: 2 }
      spring { target: 0.5 target_velocity: 0.2 stiffness: 4 damping: 5
               per_unit_mass: true max_force: 6 })";
  const std::vector<std::string> kinds = {
      "fixed {}",
      "distance { length: 2" + axis + "}",
      "spherical { swing {" + axis + "} twist {" + axis + "} }",
      "revolute {" + axis + "}",
      "prismatic {" + axis + "}",
      "wheel { suspension {" + axis + "} steering {" + axis + "} spin {" +
          axis + "} }",
      "gear { ratio: -2 }",
      "rack { radius: 0.5 }",
      "pulley { anchor_a { y: 1 } anchor_b { x: 2 } ratio: 3 length: 4 }",
      "six_axis { linear_y {" + axis + "} angular_z {" + axis + R"(}
          locked_axes { linear_x: true angular_y: true }
          radial_limits { axes { y: true z: true } limit { max: 3 } }
          cone_limits { axes { x: true z: true } limit { max: 1 } } })",
      R"(spherical {} drive { target { y: 1 } target_spin { x: 2 } max_torque: 3
                              softness { stiffness: 4 } strength: 0.5 })"};
  Create(SceneBody(1, kBall) + SceneBody(2, kBall) +
         "joints { id: 1 body_b: 1 fixed {} }");
  for (const std::string& kind : kinds) {
    const auto applied =
        Apply({"update_joint { id: 1 " + shared + kind + "}",
               "update_joint { id: 1 }", "add_joint {" + shared + kind + "}"});
    EXPECT_TRUE(Holds(GetJoint(1), shared + kind));
    EXPECT_TRUE(Holds(GetJoint(applied.results(2).id()), shared + kind));
  }
}

TEST_F(Fields, OfEveryShape) {
  // A ray comes down at x = z = 0.25, and meets the shape at this height.
  const double drop = std::sqrt(1 - 2 * 0.25 * 0.25);
  const std::vector<std::pair<std::string, double>> shapes = {
      {"sphere { radius: 1 }", drop},
      {"box { half_extents { x: 1 y: 2 z: 1 } }", 2},
      {"capsule { radius: 1 half_height: 2 }", 2 + drop},
      {"box { half_extents { x: 0.5 y: 2 z: 1 } radius: 0.4 }",
       1.6 + std::sqrt(0.16 - 0.15 * 0.15)},
      {"tapered_capsule { top_radius: 1 bottom_radius: 2 half_height: 3 }",
       3 + drop},
      {"cylinder { radius: 1 half_height: 3 }", 3},
      {"cone { radius: 2 half_height: 1 }", 1 - std::hypot(0.25, 0.25)},
      {"cone { radius: 2 top_radius: 1 half_height: 1 }", 1},
      {"convex_hull { packed_points: [0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 2] }",
       1.5},
      {"plane {}", 0},
      {"triangle_mesh { vertices { y: 4 } vertices { y: 4 z: 1 } "
       "vertices { x: 1 y: 4 } indices: [0, 1, 2] }",
       4},
      {"height_field { columns: 2 rows: 2 heights: [0, 4, 0, 4] }", 1}};
  Create(SceneBody(1, kBall, "type: BODY_TYPE_STATIC"));
  for (const auto& [shape, height] : shapes) {
    Apply({"update_collider { id: 1 shape {" + shape + "} }"});
    EXPECT_TRUE(Holds(GetBody(1).colliders(0).shape(), shape));
    const v1::QueryResult found = Ask(
        "ray_cast { origin { x: 0.25 y: 10 z: 0.25 } direction { y: -1 } }");
    ASSERT_EQ(found.hits_size(), 1) << shape;
    EXPECT_NEAR(found.hits(0).point().y(), height, 2e-3) << shape;
  }
}

TEST_F(Fields, OfAPlanarWorldInPixels) {
  Create(R"(
      settings { planar: true length_unit: 100 gravity { y: -981 } }
      bodies { id: 1 type: BODY_TYPE_STATIC colliders { shape { polyline {
          points { x: -500 } points { x: 500 } } } } }
      bodies { id: 2 position { y: 300 }
               colliders { density: 2 shape { box {
                   half_extents { x: 10 y: 20 } } } } })");
  Step(120);
  EXPECT_NEAR(GetBody(2).mass_properties().mass(), 2 * 20 * 40, 1e-2);
  EXPECT_NEAR(GetBody(2).position().y(), 20, 0.5);
  EXPECT_EQ(GetWorld().settings().max_push_out_speed(), 300);
  EXPECT_TRUE(
      Refused(StatusOf(&Stub::ApplyCommands,
                       BatchOf({"teleport { id: 2 rotation { x: 1 } }"})),
              kInvalid, "commands[0].teleport.rotation"));
}

}  // namespace
}  // namespace physd::test
