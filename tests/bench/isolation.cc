// Plays ten rooms, or three neighbours that overrun. hosting.py runs both at
// once.
//
//   bench_isolation ADDRESS FILE rooms SECONDS
//   bench_isolation ADDRESS FILE steps|queries|edits|subscribers
//
// The first prints as JSON how much of the rooms' traffic was on time. The
// second prints a line once it has begun, and goes on until it is killed.
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "physd/client.h"

namespace {

namespace v1 = physd::v1;

constexpr int kRooms = 10;
constexpr int kNeighbours = 3;
constexpr double kPeriod = 1.0 / 60;
constexpr double kWarmingSeconds = 2;

// The daemon is on this machine, so its frames' times are on the same clock.
double Now() {
  return std::chrono::duration<double>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

void RepeatQueries(const physd::Client& client, const std::string& world) {
  v1::QueryWorldRequest request;
  request.set_world(world);
  for (int i = 0; i < 100; ++i) {
    v1::Overlap& overlap = *request.add_queries()->mutable_overlap();
    overlap.mutable_shape()->mutable_sphere()->set_radius(1000);
    overlap.set_max_hits(1);
  }
  while (client.QueryWorld(request).ok()) {
  }
}

// Large batches, and between them a small one that rebuilds the ground.
void RepeatEdits(const physd::Client& client, const std::string& world) {
  v1::ApplyCommandsRequest large;
  large.set_world(world);
  for (int i = 0; i < 100'000; ++i) {
    v1::Body& body = *large.add_commands()->mutable_update_body();
    body.set_id(2 + i % 1000);
    body.set_linear_damping(i % 2);
  }
  v1::ApplyCommandsRequest rescale;
  rescale.set_world(world);
  v1::Collider& ground = *rescale.add_commands()->mutable_update_collider();
  ground.set_id(1);
  ground.mutable_scale()->set_y(1);
  ground.mutable_scale()->set_z(1);
  for (int round = 1; client.ApplyCommands(large).ok(); ++round) {
    ground.mutable_scale()->set_x(1 + 1e-4 * round);
    if (round % 8 == 0) client.ApplyCommands(rescale).value();
  }
}

// Each has options of its own, so no two share a frame.
void Subscribe(const physd::Client& client, v1::WatchWorldsRequest request,
               int index) {
  request.mutable_precision();
  request.mutable_interest()->mutable_region()->set_radius(1000 + index);
  request.set_every(2);
  for (physd::FrameStream stream = client.WatchWorlds(request);
       stream.Next();) {
  }
}

void PlayNeighbours(const physd::Client& client, const v1::Scene& scene,
                    const std::string& kind) {
  constexpr int kCallersOfEach = 2;
  constexpr int kSubscribers = 300;
  std::vector<std::jthread> clients;
  v1::WatchWorldsRequest all;
  for (int i = 0; i < kNeighbours; ++i)
    all.add_worlds(
        client.Create("neighbour-" + std::to_string(i), scene).value().name());
  for (int i = 0; i < kCallersOfEach * kNeighbours; ++i) {
    const std::string& world = all.worlds(i % kNeighbours);
    if (kind == "queries") clients.emplace_back(RepeatQueries, client, world);
    if (kind == "edits") clients.emplace_back(RepeatEdits, client, world);
  }
  for (int i = 0; kind == "subscribers" && i < kSubscribers; ++i)
    clients.emplace_back(Subscribe, client, all, i);
  std::puts("begun");
  std::fflush(stdout);
  pause();
}

// A command that is sent on seeing a frame. Its tag is the time, in
// microseconds.
v1::ExchangeRequest Nudge(const std::string& room) {
  v1::ExchangeRequest request;
  v1::Input& input = *request.add_inputs();
  input.set_tag(static_cast<uint64_t>(1e6 * Now()));
  input.mutable_apply()->set_world(room);
  v1::ApplyImpulse& impulse =
      *input.mutable_apply()->add_commands()->mutable_apply_impulse();
  impulse.set_id(100);
  impulse.mutable_impulse()->set_y(0.001);
  return request;
}

double TimeOf(uint64_t tag) { return 1e-6 * static_cast<double>(tag); }

struct Counts {
  int timely_ticks = 0;
  int commands = 0;
  int timely_commands = 0;
};

// A frame is on time if it is here within a period of its tick. A command waits
// for the next tick, so it is on time if its reply is here within two.
Counts Play(physd::ExchangeStream& stream, double start, double end) {
  Counts counts;
  while (Now() < end + 0.5) {
    const v1::Output output = stream.Next().value();
    const auto counted = [&](double time) {
      return time >= start && time < end;
    };
    if (output.has_frame()) {
      const v1::ExchangeRequest nudge = Nudge(output.frame().world());
      counts.commands += counted(TimeOf(nudge.inputs(0).tag())) ? 1 : 0;
      stream.Send(nudge);
    }
    const double since = output.has_frame() ? output.frame().server_time()
                                            : TimeOf(output.reply().tag());
    if (!counted(since)) continue;
    if (output.has_frame()) {
      counts.timely_ticks += Now() - since <= kPeriod ? 1 : 0;
    } else if (output.reply().code() == 0 && Now() - since <= 2 * kPeriod) {
      ++counts.timely_commands;
    }
  }
  return counts;
}

// The share of their ticks that the neighbours could not take.
double DroppedShare(const physd::Client& client) {
  double dropped = 0;
  double taken = 0;
  for (const physd::WorldListing listing = client.ListAllWorlds().value();
       const v1::World& world : listing.worlds) {
    if (!world.name().starts_with("neighbour")) continue;
    dropped += static_cast<double>(world.dropped_ticks());
    taken += static_cast<double>(world.tick());
  }
  return dropped / (dropped + taken);
}

void PlayRooms(const physd::Client& client, const v1::Scene& scene,
               double seconds) {
  v1::ExchangeRequest watch;
  v1::WatchWorldsRequest& rooms = *watch.add_inputs()->mutable_watch();
  for (int i = 0; i < kRooms; ++i)
    rooms.add_worlds(
        client.Create("room-" + std::to_string(i), scene).value().name());
  physd::ExchangeStream stream = client.Exchange();
  stream.Send(watch);
  const double start = Now() + kWarmingSeconds;
  const Counts counts = Play(stream, start, start + seconds);
  std::printf(R"({"ticks": %g, "commands": %g, "dropped": %g})",
              counts.timely_ticks * kPeriod / (kRooms * seconds),
              1.0 * counts.timely_commands / counts.commands,
              DroppedShare(client));
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const physd::Client client({.server = argv[1]});
  const v1::Scene scene = client.ImportSceneFile(argv[2]).value().scene;
  const std::string mode = argv[3];
  mode == "rooms" ? PlayRooms(client, scene, std::stod(argv[4]))
                  : PlayNeighbours(client, scene, mode);
}
