// Finds the components of a body in the protos, and takes each through all that
// must know of it. One that has been forgotten somewhere fails here.
#include <map>
#include <utility>
#include <variant>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "server/base/files.h"
#include "server/formats/scene_writer.h"
#include "server/sim/describe.h"
#include "tests/server/simulation/simulation_test.h"
#include "tests/server/simulation/subscriber.h"

namespace physd::test {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::util::MessageDifferencer;

struct Example {
  // Fields of a Body: all of the component's settings, and all of its state.
  std::string settings;
  std::string state;
  // A command for body 2, after which steps change its state.
  std::string command;
};

// By the component's field in Body.
const std::map<std::string, Example> kExamples = {
    {"character",
     {"character { max_slope: 1 step_height: 2 snap_distance: 3 push_force: 4 "
      "mass: 5 }",
      R"(character_state {
           input { velocity { x: 1 } jump_speed: 2 crouch: true rotation { x: 1 }
                   number: 3 }
           input_number: 2 crouching: true grounded: true ground_body: 7
           ground_collider: 8 ground_normal { y: 1 } momentum { z: 4 }
           crushing_body: 5 crushing_collider: 6 crush_normal { x: 1 }
           knockback { x: 2 } swimming: true ground_material: 3
           contacts { body: 4 collider: 5 normal { z: 1 } } })",
      "move_character { id: 2 velocity { x: 1 } number: 9 }"}},
    {"vehicle",
     {R"(vehicle {
           wheels { position { y: -0.4 } radius: 0.25 width: 0.1 travel: 0.2
                    frequency_hz: 2 damping_ratio: 0.7 anti_roll: 0.1 steers: true
                    drive_share: 2 brake_torque: 3 handbrake_torque: 4 inertia: 5
                    rolling_resistance: 0.1 forward_grip { x: 0.1 y: 2 }
                    side_grip { x: 0.2 y: 3 } }
           forward { x: 1 } up { y: 2 } max_steer_angle: 0.3
           engine { max_torque: 1 min_rpm: 2 max_rpm: 3 torque_curve { x: 1 y: 1 } }
           gearbox { ratios: [3, 2] reverse_ratio: 4 final_drive: 5 shift_up: 0.8
                     shift_down: 0.1 shift_seconds: 1 }
           limited_slip_ratio: 2 disable_traction_control: true
           disable_anti_lock_brakes: true cast_wheel_shapes: true
           tracks { turn_rate: 2 } })",
      R"(vehicle_state {
           input { throttle: 0.1 steer: 0.2 brake: 0.3 handbrake: 0.4 gear: 2 }
           gear: 2 engine_rpm: 3
           wheels { compression: 1 steer_angle: 2 angle: 3 spin: 4 slip_ratio: 5
                    slip_angle: 1 load: 7 ground_body: 8 ground_collider: 9
                    ground_material: 10 } })",
      "drive_vehicle { id: 2 throttle: 1 }"}},
    {"attachment",
     {"attachment { parent: 1 }",
      "attachment_state { offset { position { y: 3 } } target { position { x: "
      "2 } } "
      "ticks: 4 }",
      "set_kinematic_targets { ids: 2 positions: [0, 2, 0] ticks: 9 }"}},
    {"forces",
     {"",
      R"(forces_state {
           slots { force { x: 1 } torque { y: 2 } point { z: 3 } local: true ticks: 4
                   slot: 5 }
           force { y: 6 } torque { x: 7 } })",
      "apply_force { id: 2 force { x: 1 } ticks: 50 }"}}};

const FieldDescriptor* BodyField(const std::string& name) {
  return v1::Body::descriptor()->FindFieldByName(name);
}

const Message& Part(const v1::Body& body, const FieldDescriptor* field) {
  return v1::Body::GetReflection()->GetMessage(body, field);
}

// A component is a message in Body whose type is in a file of its own.
bool IsOfComponent(const FieldDescriptor& field) {
  // Only steps set a submersion: see mechanics_test.cc.
  if (field.message_type() == nullptr || field.name() == "submersion")
    return false;
  const auto* file = field.message_type()->file();
  return file != v1::Body::descriptor()->file() &&
         file != v1::Vector3::descriptor()->file() &&
         file != v1::Collider::descriptor()->file();
}

void ExpectEveryFieldSet(const Message& message) {
  const auto& type = *message.GetDescriptor();
  std::vector<const FieldDescriptor*> given;
  message.GetReflection()->ListFields(message, &given);
  for (int i = 0; i < type.field_count(); ++i) {
    // Only frames have these.
    const std::string& name = type.field(i)->name();
    if (name == "id" || name == "body_force" || name == "body_torque") continue;
    EXPECT_THAT(given, testing::Contains(type.field(i)))
        << "the example lacks " << type.field(i)->full_name();
  }
}

TEST(Components, EachHasAnExampleOfAllItsFields) {
  const auto& type = *v1::Body::descriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    if (!IsOfComponent(*type.field(i))) continue;
    const std::string name(absl::StripSuffix(type.field(i)->name(), "_state"));
    ASSERT_TRUE(kExamples.contains(name)) << "add an example of " << name;
    const Example& example = kExamples.at(name);
    ExpectEveryFieldSet(
        Part(Parse<v1::Body>(example.settings + example.state), type.field(i)));
  }
}

std::string SourceOf(const std::string& path) {
  return server::ReadWholeFile(PHYSD_SOURCE_DIR "/" + path).value();
}

// The clients cannot be linked here, so this only asks that each names the
// list.
TEST(Components, EachStateHasAListInFramesThatEveryClientReads) {
  const auto& frame = *v1::Frame::descriptor();
  for (const auto& [name, example] : kExamples) {
    const FieldDescriptor* state = BodyField(name + "_state");
    if (state == nullptr) continue;
    const FieldDescriptor* list = nullptr;
    for (int i = 0; i < frame.field_count(); ++i) {
      if (frame.field(i)->message_type() == state->message_type())
        list = frame.field(i);
    }
    ASSERT_NE(list, nullptr) << "Frame has no list of " << state->name();
    const std::string field =
        absl::AsciiStrToLower("frame." + list->json_name());
    for (const char* path :
         {"cpp/mirror.cc", "python/physd/_state.py",
          "typescript/src/mirror/mirror.ts",
          "csharp/Physd/Mirrors/BodyTable.cs", "go/mirror.go"}) {
      EXPECT_TRUE(absl::StrContains(
          absl::AsciiStrToLower(SourceOf(absl::StrCat("clients/", path))),
          field))
          << path << " does not read " << field;
    }
  }
}

class Component : public SimulationTest,
                  public testing::WithParamInterface<
                      std::pair<const std::string, Example>> {
 protected:
  v1::Body Body2() {
    v1::Body body;
    server::DescribeWithColliders(model(), BodyId{2}, &body);
    return body;
  }

  // Body 2 falls onto the floor.
  void LoadWith(const std::string& fields) {
    Load(kFloor + SceneBody(2, kBall, At(0, 0.6) + fields));
  }

  const std::string& name = GetParam().first;
  const Example& example = GetParam().second;
  const std::string all = example.settings + example.state;
};

TEST_P(Component, ComesFromASceneAndOutlastsSnapshotsAndExports) {
  LoadWith(all);
  EXPECT_TRUE(Holds(Body2(), all));
  Reload();
  EXPECT_TRUE(Holds(Body2(), all));
  v1::Scene exported;
  ASSERT_TRUE(
      exported.ParseFromString(server::ExportScene(*simulation).value()));
  Load(exported.DebugString());
  EXPECT_TRUE(Holds(Body2(), all));
}

TEST_P(Component, CanBeAddedKeptAndTakenOffByUpdates) {
  LoadWith("");
  const std::string before = Body2().DebugString();
  ASSERT_EQ(Apply("commands { update_body { id: 2 " + all + " } }"),
            absl::OkStatus());
  ASSERT_EQ(Apply("commands { update_body { id: 2 } restore_defaults { paths: "
                  "'dominance' } }"),
            absl::OkStatus());
  EXPECT_TRUE(Holds(Body2(), all));
  // One that has only a state is taken off by emptying that.
  const std::string off =
      example.settings.empty()
          ? name + "_state {} }"
          : "} restore_defaults { paths: ['type', 'position', '" + name +
                "'] }";
  ASSERT_EQ(
      Apply("commands { update_body { id: 2 position { y: 0.6 } " + off + " }"),
      absl::OkStatus());
  EXPECT_EQ(Body2().DebugString(), before);
}

// A mirror that was kept from merged changes must equal one from a whole frame.
TEST_P(Component, ReachesMirrorsThroughChangesAndFilters) {
  for (const char* interest :
       {"", "region { follow: 2 radius: 1 }", "bodies: 2"}) {
    SCOPED_TRACE(interest);
    LoadWith("");
    Subscriber kept(model(), interest);
    Subscriber far(model(), "region { center { y: 1000 } }");
    const auto publish = [&] {
      PublishChanges(model(), [&](const auto& tick) {
        kept.Follow(tick);
        far.Follow(tick);
      });
    };
    ASSERT_EQ(
        Apply("commands { update_body { id: 2 " + example.settings + " } }"),
        absl::OkStatus());
    publish();
    kept.Read();
    EXPECT_TRUE(Holds(kept.mirror().bodies.at(2), example.settings));
    const FieldDescriptor* state = BodyField(name + "_state");
    if (state == nullptr) continue;

    ASSERT_EQ(Apply("commands {" + example.command + "}"), absl::OkStatus());
    for (const int steps : {0, 20}) {
      const v1::Body before = kept.mirror().bodies.at(2);
      publish();
      for (int i = 0; i < steps; ++i) {
        Step();
        publish();
      }
      kept.Read();
      const Message& mirrored = Part(kept.mirror().bodies.at(2), state);
      EXPECT_EQ(mirrored.DebugString(),
                Part(Subscriber(model(), interest).mirror().bodies.at(2), state)
                    .DebugString());
      EXPECT_TRUE(steps == 0 ||
                  !MessageDifferencer::Equals(mirrored, Part(before, state)));
    }
    EXPECT_EQ(far.Read().ShortDebugString(), "sequence: 2 poses { }");
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Component, testing::ValuesIn(kExamples),
                         [](const auto& example) {
                           return example.param.first;
                         });

using Kinds = SimulationTest;

TEST_F(Kinds, EachCommandHasAPlan) {
  Load("");
  const auto& kinds = *v1::Command::descriptor()->FindOneofByName("kind");
  for (int i = 0; i < kinds.field_count(); ++i) {
    v1::ApplyCommandsRequest request;
    v1::Command::GetReflection()->MutableMessage(request.add_commands(),
                                                 kinds.field(i));
    EXPECT_THAT(std::string(Apply(request).message()),
                testing::Not(testing::HasSubstr("such as add_body")))
        << kinds.field(i)->name();
  }
}

template <typename... Kind>
std::vector<Event> OneOfEach(const std::variant<Kind...>& /*event*/) {
  return {Kind()...};
}

TEST_F(Kinds, EachEventOfTheEngineHasAMessageOfItsOwn) {
  std::set<int> written = {v1::Event::kBatchFinished};
  for (const Event& event : OneOfEach(Event())) {
    v1::Event message;
    server::Describe({0, event}, &message);
    EXPECT_NE(message.kind_case(), v1::Event::KIND_NOT_SET) << event.index();
    written.insert(message.kind_case());
  }
  EXPECT_EQ(written.size(),
            v1::Event::descriptor()->FindOneofByName("kind")->field_count());
}

}  // namespace
}  // namespace physd::test
