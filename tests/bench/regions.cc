// What players' regions cost to publish, over the step of their world. Each
// tick is stepped and then published, so the two are timed in turns. Publishing
// is filtering and encoding each player's frame into bytes, with no sockets.
//
// The world is a walled floor 100 m square, on which 1,000 balls and boxes
// slide and bounce at a few metres a second and never sleep. Each player
// follows one of them, and the region's radius is RADIUS, 18 m by default.
//
//   bench_regions [PLAYERS [RADIUS [TICKS]]]
#include <chrono>
#include <cstdio>
#include <deque>
#include <memory>
#include <random>
#include <string>

#include "server/codec/vectors.h"
#include "server/frames/frame_encoder.h"
#include "server/frames/frame_length.h"
#include "server/sim/footprint.h"
#include "server/sim/scene_loader.h"

namespace physd::server {
namespace {

constexpr int kBodies = 1000;
constexpr double kHalfWidth = 50;
constexpr int kSettlingTicks = 120;

struct Options {
  int players = 64;
  double radius = 18;
  int ticks = 600;
};

v1::Collider& AddBody(const Vector3& position, v1::Body& body) {
  Write(position, body.mutable_position());
  v1::Collider& collider = *body.add_colliders();
  collider.set_friction(0);
  collider.set_restitution(1);
  return collider;
}

void AddWall(const Vector3& position, const Vector3& half_extents,
             v1::Scene& scene) {
  v1::Body& body = *scene.add_bodies();
  body.set_type(v1::BODY_TYPE_STATIC);
  v1::Collider& collider = AddBody(position, body);
  Write(half_extents,
        collider.mutable_shape()->mutable_box()->mutable_half_extents());
  if (position.y > 0) return;
  collider.set_restitution(0);
  collider.set_restitution_combine(v1::COMBINE_MODE_MINIMUM);
}

v1::Scene Arena() {
  v1::Scene scene;
  scene.mutable_settings()->set_disable_sleeping(true);
  AddWall({0, -1, 0}, {kHalfWidth + 2, 1, kHalfWidth + 2}, scene);
  for (const double side : {-kHalfWidth - 1, kHalfWidth + 1}) {
    AddWall({side, 10, 0}, {1, 10, kHalfWidth}, scene);
    AddWall({0, 10, side}, {kHalfWidth, 10, 1}, scene);
  }
  std::mt19937 random(1);
  std::uniform_real_distribution<double> speed(-4, 4);
  for (int i = 0; i < kBodies; ++i) {
    v1::Body& body = *scene.add_bodies();
    body.set_id(i + 1);
    // This stride scatters the ids over a grid of 32 by 32 places.
    const int place = i * 421 % 1024;
    const int row = place / 32;
    v1::Shape& shape =
        *AddBody({3.0 * (place % 32) - 46.5, 0.5, 3.0 * row - 46.5}, body)
             .mutable_shape();
    Write(Vector3{speed(random), 0, speed(random)},
          body.mutable_linear_velocity());
    if (i % 2 == 0) {
      shape.mutable_sphere()->set_radius(0.5);
    } else {
      Write(Vector3{0.5, 0.5, 0.5},
            shape.mutable_box()->mutable_half_extents());
    }
  }
  return scene;
}

struct Totals {
  double step_seconds = 0;
  double publish_seconds = 0;
  double poses = 0;
  double bytes = 0;
};

// As the daemon does for each set of options.
void Publish(Model& model, const PoseFormat& format,
             std::deque<InterestFilter>& filters, Totals& totals) {
  const auto start = std::chrono::steady_clock::now();
  Changes changes = model.TakeChanges();
  changes.NoteSleepers(model.world());
  auto tick = std::make_shared<TickChanges>(model, changes);
  v1::Frame header;
  header.set_world("arena");
  header.set_tick(model.world().tick());
  for (InterestFilter& filter : filters) {
    const auto seen = std::make_shared<const Changes>(filter.Follow(tick));
    const auto memory =
        ReserveToSend("a frame", FrameLength(model, *seen), model);
    header.set_sequence(header.sequence() + 1);
    std::string frame = header.SerializeAsString();
    AppendChanges(model, &filter, *seen, format, frame);
    totals.poses += static_cast<double>(filter.poses().size());
    totals.bytes += static_cast<double>(frame.size());
  }
  tick.reset();
  totals.publish_seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
}

void Measure(const char* name, const PoseFormat& format,
             const Options& options) {
  v1::CreateWorldResponse loaded;
  const auto simulation = LoadScene(Arena(), loaded).value();
  std::deque<InterestFilter> filters;
  for (int i = 0; i < options.players; ++i) {
    v1::Interest interest;
    interest.mutable_region()->set_follow(i % kBodies + 1);
    interest.mutable_region()->set_radius(options.radius);
    filters.emplace_back(simulation->model(), interest);
  }
  Totals totals;
  for (int tick = -kSettlingTicks; tick < options.ticks; ++tick) {
    if (tick == 0) totals = {};
    totals.step_seconds += simulation->Step(nullptr).value();
    Publish(simulation->model(), format, filters, totals);
  }
  const double frames = 1.0 * options.ticks * options.players;
  std::printf("%-8s%10.3f%12.3f%8.2f%10.0f%10.0f\n", name,
              1000 * totals.step_seconds / options.ticks,
              1000 * totals.publish_seconds / options.ticks,
              totals.publish_seconds / totals.step_seconds,
              totals.poses / frames, totals.bytes / frames);
}

}  // namespace
}  // namespace physd::server

int main(int argc, char** argv) {
  physd::server::Options options;
  if (argc > 1) options.players = std::stoi(argv[1]);
  if (argc > 2) options.radius = std::stod(argv[2]);
  if (argc > 3) options.ticks = std::stoi(argv[3]);
  std::printf("%-8s%10s%12s%8s%10s%10s\n", "poses", "step ms", "publish ms",
              "ratio", "bodies", "bytes");
  Measure("exact", {}, options);
  Measure("compact", {.precision = physd::v1::Precision()}, options);
}
