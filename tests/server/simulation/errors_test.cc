// An error has its field as data, and its message starts with the same path.
#include "server/base/errors.h"

#include "server/sim/queries.h"
#include "tests/server/simulation/simulation_test.h"

namespace physd::test {
namespace {

class FieldErrors : public SimulationTest {
 protected:
  void SetUp() override {
    Load("shapes { key: 'a: b' value { sphere { radius: 1 } } }" +
         SceneBody(1, kBall));
  }

  static void ExpectAt(const absl::Status& status, const std::string& field,
                       const std::string& problem) {
    EXPECT_EQ(FieldOf(status), field) << status;
    EXPECT_THAT(std::string(status.message()),
                testing::StartsWith(field + ": " + problem));
    EXPECT_THAT(std::string(WithoutField(status).message()),
                testing::StartsWith(problem));
  }
};

TEST_F(FieldErrors, OfCommands) {
  struct Case {
    std::string kind;
    std::string fields;
    std::string field;
    std::string problem;
  };
  const std::vector<Case> cases = {
      {"add_body", "mass: -1", "mass", "must be from 0"},
      {"add_body", "inertia { y: -1 }", "inertia.y", "must be from 0"},
      {"add_body", "colliders { friction: -1" + kBall + "}",
       "colliders[0].friction", "must be from 0"},
      {"add_body", "character { max_slope: 9 }", "character.max_slope",
       "must be from 0"},
      {"add_body", "character_state {}", "character_state",
       "needs a character"},
      {"update_body", "id: 1 center_of_mass { x: nan }", "center_of_mass.x",
       "must be from"},
      {"update_body", "id: 2", "id", "there is no body 2"},
      {"move_character", "id: 1", "id", "body 1 is not a character"},
      {"add_joint",
       "body_b: 1 six_axis { linear_y { spring { damping: -1 } } }",
       "six_axis.linear_y.spring.damping", "must be from 0"},
      {"update_settings", "substeps: 0", "substeps", "must be from 1"},
      {"remove_shape", "name: 'x'", "name", "there is no shape"}};
  for (const auto& [kind, fields, field, problem] : cases) {
    ExpectAt(Apply(absl::StrCat("commands { ", kind, " { ", fields, " } }")),
             absl::StrCat("commands[0].", kind, ".", field), problem);
  }
}

TEST_F(FieldErrors, OfShapes) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"scale { y: 1 z: 1 }", "scale.x", "must be from"},
      {"shape {}", "shape.kind", "is required"},
      {"shape { cylinder { half_height: 1 } }", "shape.cylinder.radius",
       "must be positive"},
      {"shape { cylinder { radius: -1 } }", "shape.cylinder.radius",
       "must be from 0"},
      {"shape { cylinder { radius: 1 } }", "shape.cylinder.half_height",
       "must be from"},
      {"shape { cone { half_height: 1 } }", "shape.cone.top_radius",
       "it or radius must be positive"},
      {"shape { cone { radius: -1 } }", "shape.cone.radius", "must be from 0"},
      {"shape { cone { radius: 1 top_radius: -1 } }", "shape.cone.top_radius",
       "must be from 0"},
      {"shape { cone { radius: 1 half_height: 1 } } scale {}", "scale.x",
       "must be from"},
      {"shape_name: 'c'", "shape_name", "there is no shape"}};
  for (const auto& [fields, field, problem] : cases) {
    ExpectAt(Apply("commands { update_collider { id: 1 " + fields + " } }"),
             "commands[0].update_collider." + field, problem);
  }
}

TEST_F(FieldErrors, OfQueries) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"overlap { shape_name: 'a: b' rotation {} }", "overlap.rotation",
       "must be a unit"},
      {"overlap { shape_name: 'a: b' position { z: inf } }",
       "overlap.position.z", "must be from"},
      {"at_tick: 1 ray_cast { direction { x: 1 } }", "at_tick",
       "the world keeps no history"}};
  for (const auto& [query, field, problem] : cases) {
    v1::QueryWorldResponse response;
    ExpectAt(
        Answer(model(), Parse<v1::QueryWorldRequest>("queries {" + query + "}"),
               response, [] { return false; }),
        "queries[0]." + field, problem);
  }
}

TEST_F(FieldErrors, OfAShapeWithAnyName) {
  v1::CreateWorldResponse loaded;
  ExpectAt(server::LoadScene(
               Parse<v1::Scene>("shapes { key: 'a: b' value { sphere {} } }"),
               loaded)
               .status(),
           R"(shapes["a: b"].sphere.radius)", "must be from");
}

TEST_F(FieldErrors, KeepTheLimitThatTheyArePast) {
  model().set_limits({.bodies = 1});
  const absl::Status status = Apply("commands { add_body {} }");
  ExpectAt(status, "commands[0].add_body.id",
           "a world holds at most 1 bodies (--max-bodies)");
  EXPECT_TRUE(server::IsPastLimit(status, "bodies"));
  EXPECT_FALSE(server::IsPastLimit(status, "joints"));
  EXPECT_FALSE(server::IsPastLimit(
      Apply("commands { remove_shape { name: '(--max-bodies)' } }"), "bodies"));
}

TEST_F(FieldErrors, AreNotMadeOfOtherWords) {
  const absl::Status status =
      AtField("the request", server::InvalidField("id", "is bad"));
  EXPECT_EQ(status.message(), "the request: id: is bad");
  EXPECT_EQ(FieldOf(status), "");
}

}  // namespace
}  // namespace physd::test
