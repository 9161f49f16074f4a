// Times the rays, capsule casts, characters or cars of a file that level.py has
// written, and prints the results. That script describes both formats.
//
//   bench_level FILE WORK
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

#include "tests/core/actors.h"

namespace physd {
namespace {

constexpr size_t kRounds = 10;
constexpr int kTicksInRound = 30;
constexpr Capsule kPerson = {0.35, 0.55};
constexpr double kCarSpeed = 15;

std::istream& operator>>(std::istream& in, Vector3& v) {
  return in >> v.x >> v.y >> v.z;
}

std::istream& operator>>(std::istream& in, Prop& prop) {
  Quaternion& q = prop.rotation;
  return in >> prop.at >> q.x >> q.y >> q.z >> q.w;
}

struct Line {
  Vector3 from;
  Vector3 travel;
};

template <typename Value>
Value Read(std::istream& in) {
  Value value{};
  in >> value;
  return value;
}

TriangleMesh ReadMesh(std::istream& in) {
  TriangleMesh mesh;
  mesh.vertices.resize(Read<size_t>(in));
  mesh.indices.resize(3 * Read<size_t>(in));
  for (Vector3& vertex : mesh.vertices) in >> vertex;
  for (uint32_t& index : mesh.indices) in >> index;
  return mesh;
}

// Fills the stage, and returns the lines of the work that is named.
std::vector<Line> Load(std::istream& in, const std::string& work,
                       Stage& stage) {
  std::vector<Line> lines;
  for (std::string word; in >> word;) {
    if (word == "mesh") {
      stage.AddStatic(ReadMesh(in));
    } else if (word == "box") {
      const Box box = {Read<Vector3>(in)};
      stage.Add(box, Read<Prop>(in));
    } else if (word == "capsule") {
      const Capsule size = {Read<double>(in), Read<double>(in)};
      stage.Add(size.half_height > 0 ? Geometry(size) : Sphere{size.radius},
                Read<Prop>(in));
    } else {
      const Line line = {Read<Vector3>(in), Read<Vector3>(in)};
      if (work.starts_with(word)) lines.push_back(line);
    }
  }
  return lines;
}

template <typename Round>
void TimeRounds(Round round) {
  for (size_t index = 0; index < kRounds; ++index) {
    const auto start = std::chrono::steady_clock::now();
    round(index);
    const std::chrono::duration<double> time =
        std::chrono::steady_clock::now() - start;
    std::printf("%g ", time.count());
  }
  std::puts("");
}

template <typename Query>
void Cast(const World& world, const std::vector<Line>& lines, Query query,
          Vector3& (*start_of)(Query&)) {
  std::vector<double> distances(lines.size());
  const size_t count = lines.size() / kRounds;
  TimeRounds([&](size_t round) {
    for (size_t i = round * count; i < (round + 1) * count; ++i) {
      start_of(query) = lines[i].from;
      query.direction = lines[i].travel;
      query.max_distance = Norm(lines[i].travel);
      const auto hits = world.Query(query);
      distances[i] = hits.value().empty() ? -1 : hits->front().distance;
    }
  });
  for (const double distance : distances) std::printf("%.5f\n", distance);
}

void PrintPositions(const Stage& stage, const std::vector<BodyId>& bodies) {
  for (const BodyId body : bodies) {
    const Vector3 at = stage.Position(body);
    std::printf("%.5f %.5f %.5f\n", at.x, at.y, at.z);
  }
}

void Walk(Stage& stage, const std::vector<Line>& lines) {
  const Shape person = stage.Make(kPerson);
  std::vector<BodyId> walkers;
  for (const Line& line : lines) {
    walkers.push_back(stage.AddKinematic(
        person,
        {.at = line.from, .properties = {.character = CharacterSettings()}}));
  }
  TimeRounds([&](size_t /*round*/) {
    for (int tick = 0; tick < kTicksInRound; ++tick) {
      const Quaternion heading =
          Turn(kAxisY, static_cast<double>(stage.world.tick()) / 120);
      for (size_t i = 0; i < walkers.size(); ++i) {
        Must(stage.world.SetCharacterInput(
            walkers[i], {.velocity = Turned(heading, lines[i].travel)}));
      }
      stage.world.Step();
    }
  });
  PrintPositions(stage, walkers);
}

// Holds the speed, and steers for the point of the car's circle that lies 10 m
// on.
VehicleInput FollowCircle(const Stage& stage, BodyId car, const Line& line) {
  const double radius = Norm(line.travel);
  Vector3 out = stage.Position(car) - (line.from + line.travel);
  out.y = 0;
  const Vector3 aim =
      Turned(Turn(kAxisY, 10 / radius), out) * (radius / Norm(out)) - out;
  const Quaternion heading = stage[car].pose.rotation;
  const double left = std::atan2(Dot(aim, Turned(heading, kAxisX)),
                                 Dot(aim, Turned(heading, kAxisZ)));
  const double lag = kCarSpeed - Norm(stage.Velocity(car));
  return {.throttle = std::clamp(lag / 2, 0.0, 1.0),
          .steer = std::clamp(-left, -1.0, 1.0)};
}

void Drive(Stage& stage, const std::vector<Line>& lines, bool cast_shapes) {
  VehicleSettings vehicle = CarWheels();
  vehicle.cast_wheel_shapes = cast_shapes;
  std::vector<BodyId> cars;
  for (const Line& line : lines) {
    const Quaternion heading =
        Turn(kAxisY, std::atan2(-line.travel.z, line.travel.x));
    cars.push_back(AddCar(stage, vehicle,
                          {.at = line.from,
                           .rotation = heading,
                           .velocity = Turned(heading, kAxisZ) * kCarSpeed}));
  }
  TimeRounds([&](size_t /*round*/) {
    for (int tick = 0; tick < kTicksInRound; ++tick) {
      for (size_t i = 0; i < cars.size(); ++i)
        Must(stage.world.SetVehicleInput(
            cars[i], FollowCircle(stage, cars[i], lines[i])));
      stage.world.Step();
    }
  });
  PrintPositions(stage, cars);
}

void Run(std::istream& file, const std::string& work) {
  Stage stage;
  const std::vector<Line> lines = Load(file, work, stage);
  if (work == "walkers") return Walk(stage, lines);
  if (work.starts_with("cars")) return Drive(stage, lines, work != "cars");
  // A step builds the trees anew, as in a running game. Nothing may move.
  Must(stage.world.SetSettings({.gravity = {0, 0, 0}}));
  stage.Run(1);
  if (work == "rays") {
    Cast<RayCast>(stage.world, lines, {},
                  [](RayCast& ray) -> Vector3& { return ray.origin; });
  } else {
    Cast<ShapeCast>(
        stage.world, lines, {.shape = stage.Make(kPerson)},
        [](ShapeCast& cast) -> Vector3& { return cast.pose.position; });
  }
}

}  // namespace
}  // namespace physd

int main(int argc, char** argv) {
  std::ifstream file(argc == 3 ? argv[1] : "");
  if (!file) {
    std::fputs("Usage: bench_level FILE WORK\n", stderr);
    return 2;
  }
  physd::Run(file, argv[2]);
}
