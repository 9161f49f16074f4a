// Queries, lists and imports.
#include "tests/server/service_test.h"

namespace physd::test {
namespace {

// Balls 1, 2 and 3 at x = 2, 4 and 6: static, on layer 2, and a sensor.
class Queries : public ServiceTest {
 protected:
  void SetUp() override {
    Create(kNoGravity + SceneBody(1, kBall, At(2) + "type: BODY_TYPE_STATIC") +
           SceneBody(2, kBall + "filter { layers: 2 }", At(4)) +
           SceneBody(3, kBall + "sensor: true", At(6)));
  }

  std::vector<uint64_t> Found(const std::string& query) {
    const v1::QueryResult result = Ask(query);
    std::vector<uint64_t> bodies;
    for (const v1::QueryHit& hit : result.hits()) bodies.push_back(hit.body());
    return bodies;
  }
};

TEST_F(Queries, OfEachKindMeasureTheRightDistance) {
  const auto response =
      Call(&Stub::QueryWorld,
           "world: 'w' queries { ray_cast { direction { x: 9 } } }"
           "queries { shape_cast { direction { x: 1 }" +
               kCube +
               "} }"
               "queries { overlap {" +
               At(1.25) + kBall +
               "} }"
               "queries { closest_point { point { x: -1 } } }");
  const std::vector<double> distances = {1.5, 1, -0.25, 2.5};
  ASSERT_EQ(response.results_size(), 4);
  for (int i = 0; i < 4; ++i) {
    ASSERT_TRUE(Holds(response.results(i), "hits { body: 1 collider: 1 }"));
    const v1::QueryHit& hit = response.results(i).hits(0);
    EXPECT_NEAR(hit.distance(), distances[i], 2e-3) << i;
    EXPECT_NEAR(hit.point().x(), 1.5, 2e-3) << i;
    EXPECT_NEAR(hit.normal().x(), -1, 1e-3) << i;
  }
}

TEST_F(Queries, AreFiltered) {
  const auto ray = [&](const std::string& fields) {
    return Found("ray_cast { direction { x: 1 } max_hits: 9 " + fields + "}");
  };
  using testing::ElementsAre;
  EXPECT_THAT(ray(""), ElementsAre(1, 2));
  EXPECT_THAT(ray("max_distance: 3"), ElementsAre(1));
  EXPECT_THAT(ray("filter { include_sensors: true }"), ElementsAre(1, 2, 3));
  EXPECT_THAT(ray("filter { mask: 2 }"), ElementsAre(2));
  EXPECT_THAT(ray("filter { exclude_static: true }"), ElementsAre(2));
  EXPECT_THAT(ray("filter { exclude_dynamic: true }"), ElementsAre(1));
  EXPECT_THAT(ray("filter { excluded_bodies: 1 }"), ElementsAre(2));
  Apply({"update_body { id: 2 type: BODY_TYPE_KINEMATIC }"});
  EXPECT_THAT(ray("filter { exclude_kinematic: true }"), ElementsAre(1));
}

TEST_F(Queries, SeeEditsAtOnceAndNameTheTriangle) {
  Apply(
      {"add_shape { name: 'probe'" + kBall + "}",
       "teleport { id: 2 position { y: 20 } }",
       R"(add_body { id: 4 type: BODY_TYPE_STATIC position { y: -5 } colliders {
              shape { height_field { columns: 3 rows: 2
                                     heights: [0, 0, 0, 0, 0, 0] } } } })"});
  EXPECT_THAT(Found("overlap { shape_name: 'probe'" + At(0, 20) + "}"),
              testing::ElementsAre(2));
  const v1::QueryResult ground =
      Ask("ray_cast { origin { x: 1.3 y: -2 z: 0.4 } direction { y: -1 } }");
  ASSERT_TRUE(Holds(ground, "hits { body: 4 }"));
  EXPECT_EQ(ground.hits(0).triangle() / 2, 1);
}

TEST_F(Queries, ListABodysContacts) {
  Apply({"teleport { id: 2 position { x: 6.5 } }"});
  Step();
  EXPECT_TRUE(Holds(Ask("body_contacts { id: 3 }"),
                    "contacts { body_a: 2 body_b: 3 sensor: true }"));
  EXPECT_THAT(Ask("body_contacts { id: 1 }").contacts(), testing::IsEmpty());
}

TEST_F(Queries, ThatAreBadNameTheirField) {
  const auto status = [&](const std::string& query) {
    const v1::QueryResult result =
        Call(&Stub::QueryWorld,
             "world: 'w' queries { closest_point {} } queries {" + query + "}")
            .results(1);
    return absl::Status(static_cast<absl::StatusCode>(result.code()),
                        result.message());
  };
  EXPECT_TRUE(Refused(status(""), kInvalid, "queries[1].kind"));
  EXPECT_TRUE(Refused(status("ray_cast {}"), kInvalid,
                      "queries[1].ray_cast.direction"));
  EXPECT_TRUE(Refused(status("closest_point { max_hits: 0 }"), kInvalid,
                      "queries[1].closest_point.max_hits"));
  EXPECT_TRUE(Refused(status("overlap { shape { plane {} } }"), kInvalid,
                      "queries[1].overlap.shape"));
  EXPECT_TRUE(Refused(status("overlap { position { x: nan }" + kBall + "}"),
                      kInvalid, "queries[1].overlap.position.x"));
  EXPECT_TRUE(Refused(status("body_contacts { id: 9 }"), kNotFound,
                      "queries[1].body_contacts.id"));
}

TEST_F(Queries, AreRefusedOnlyPastTheLimitOfHits) {
  auto request = Parse<v1::QueryWorldRequest>(R"(world: 'w' queries {
      closest_point { max_hits: 9 filter { include_sensors: true } } })");
  while (request.queries_size() < 10'000)
    *request.add_queries() = request.queries(0);
  EXPECT_TRUE(Try(&Stub::QueryWorld, request).ok());
  Apply({"add_body {" + BodyFields(4, kBall) + "}"});
  EXPECT_TRUE(Refused(Try(&Stub::QueryWorld, request).status(),
                      absl::StatusCode::kResourceExhausted, "queries[7500]"));
}

using Lists = ServiceTest;

TEST_F(Lists, GoOnAfterEditsBetweenPages) {
  Create("bodies [ { id: 5 }, { id: 1 }, { id: 3 }, { id: 4 } ]");
  const auto first = Call(&Stub::ListBodies, "world: 'w' page_size: 2");
  EXPECT_TRUE(Holds(first, "bodies { id: 1 } bodies { id: 3 }"));
  Apply({"remove_body { id: 4 }", "add_body { id: 6 }"});
  const auto last = Call(&Stub::ListBodies, "world: 'w' page_token: '" +
                                                first.next_page_token() + "'");
  EXPECT_TRUE(Holds(last, "bodies { id: 5 } bodies { id: 6 }"));
  EXPECT_EQ(last.next_page_token(), "");
  EXPECT_TRUE(Refused(StatusOf(&Stub::ListJoints, "world: 'w' page_token: 'x'"),
                      kInvalid, "page_token"));
}

TEST_F(Lists, KeepPagesOfLargeBodiesWithinTheDefaultLimit) {
  auto request = Parse<v1::CreateWorldRequest>("name: 'w' paused: true");
  for (int i = 0; i < 1100; ++i) {
    request.mutable_scene()->add_bodies()->set_user_data(
        std::string(4096, 'u'));
  }
  ASSERT_TRUE(Try(&Stub::CreateWorld, request).ok());
  int count = 0;
  std::string token;
  do {
    const auto page =
        Call(&Stub::ListBodies, "world: 'w' page_token: '" + token + "'");
    count += page.bodies_size();
    token = page.next_page_token();
  } while (!token.empty());
  EXPECT_EQ(count, 1100);
}

class Imports : public ServiceTest {
 protected:
  absl::StatusOr<v1::Scene> Import(const std::string& name,
                                   const std::string& content) {
    v1::ImportSceneRequest request;
    request.set_file_name(name);
    request.set_content(content);
    grpc::ClientContext context;
    const auto stream = stub->ImportScene(&context, request);
    std::string encoded;
    for (v1::ImportSceneResponse response; stream->Read(&response);) {
      encoded += response.scene_part().data();
    }
    const grpc::Status status = stream->Finish();
    if (!status.ok()) return FromGrpc(status);
    v1::Scene scene;
    EXPECT_TRUE(scene.ParseFromString(encoded));
    return scene;
  }
};

TEST_F(Imports, ReturnALargeSceneInParts) {
  std::string json = R"({"bodies": [{"id": 3})";
  for (int i = 0; i < 20'000; ++i) {
    json += R"(,{"name": ")" + std::string(250, 'n') + "\"}";
  }
  const auto scene = Import("a.json", json + "]}");
  ASSERT_TRUE(scene.ok()) << scene.status();
  EXPECT_GT(scene->ByteSizeLong(), 4 << 20);
  EXPECT_EQ(scene->bodies_size(), 20'001);
}

TEST_F(Imports, NameWhatIsWrong) {
  EXPECT_TRUE(Refused(Import("a.json", R"({"bodies": [{"id": -1}]})").status(),
                      kInvalid, "bodies[0].id"));
  EXPECT_TRUE(absl::IsInvalidArgument(Import("a.GLB", "glTF").status()));
}

}  // namespace
}  // namespace physd::test
