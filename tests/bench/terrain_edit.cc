// What it costs to dig five samples out of a height field of 1025 by 1025, in a
// world that keeps a second of history. Each edit is timed from its command,
// through a step, to the bytes of a subscriber's frame.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "server/frames/frame_encoder.h"
#include "server/sim/scene_loader.h"

namespace physd::server {
namespace {

constexpr int kSide = 1025;
constexpr int kEdits = 1000;

v1::Scene Hills() {
  v1::Scene scene;
  scene.mutable_settings()->set_history_seconds(1);
  v1::Body& ground = *scene.add_bodies();
  ground.set_type(v1::BODY_TYPE_STATIC);
  v1::Collider& collider = *ground.add_colliders();
  collider.set_id(1);
  v1::HeightField& field = *collider.mutable_shape()->mutable_height_field();
  field.set_columns(kSide);
  field.set_rows(kSide);
  for (int row = 0; row < kSide; ++row) {
    for (int column = 0; column < kSide; ++column)
      field.add_heights(
          static_cast<float>(std::sin(row / 9.0) * std::cos(column / 7.0)));
  }
  return scene;
}

v1::ApplyCommandsRequest Dig(int index) {
  v1::ApplyCommandsRequest request;
  v1::HeightFieldEdit& edit =
      *request.add_commands()->mutable_edit_height_field();
  edit.set_id(1);
  edit.set_column(index * 37 % 1000);
  edit.set_row(index * 101 % 1000);
  edit.set_columns(5);
  edit.set_rows(1);
  edit.mutable_heights()->Resize(5, -2);
  return request;
}

int Run() {
  v1::CreateWorldResponse loaded;
  const auto simulation = LoadScene(Hills(), loaded).value();
  Model& model = simulation->model();
  model.TakeChanges();
  std::vector<double> microseconds;
  size_t most_bytes = 0;
  for (int i = 0; i < kEdits; ++i) {
    const v1::ApplyCommandsRequest request = Dig(i);
    const auto start = std::chrono::steady_clock::now();
    v1::ApplyCommandsResponse response;
    if (!simulation->Apply(request, response).ok()) return 1;
    if (!simulation->Step(nullptr).ok()) return 1;
    std::string frame;
    AppendChanges(model, nullptr, model.TakeChanges(), {}, frame);
    const std::chrono::duration<double, std::micro> time =
        std::chrono::steady_clock::now() - start;
    microseconds.push_back(time.count());
    most_bytes = std::max(most_bytes, frame.size());
  }
  std::ranges::sort(microseconds);
  std::printf("median %.0f us, slowest %.0f us, at most %zu bytes\n",
              microseconds[kEdits / 2], microseconds.back(), most_bytes);
  return 0;
}

}  // namespace
}  // namespace physd::server

int main() { return physd::server::Run(); }
