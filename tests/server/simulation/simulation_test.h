#ifndef PHYSD_TESTS_SERVER_SIMULATION_SIMULATION_TEST_H_
#define PHYSD_TESTS_SERVER_SIMULATION_SIMULATION_TEST_H_

#include <memory>
#include <string>

#include "gmock/gmock.h"
#include "server/formats/snapshot.h"
#include "server/sim/scene_loader.h"
#include "tests/server/messages.h"

namespace physd::test {

// A simulation with no daemon around it.
class SimulationTest : public testing::Test {
 protected:
  void Load(const std::string& scene) {
    v1::CreateWorldResponse loaded;
    simulation =
        server::LoadScene(Parse<v1::Scene>(scene), loaded, context).value();
  }

  // Replaces the simulation with one read from its snapshot, in a new store.
  void Reload() {
    model().TakeChanges();
    const std::string file = server::WriteSnapshot(*simulation).value();
    context = {};
    v1::CreateWorldResponse loaded;
    simulation = server::ReadSnapshot(file, loaded, context).value().simulation;
  }

  absl::Status Apply(const v1::ApplyCommandsRequest& request) {
    v1::ApplyCommandsResponse response;
    return simulation->Apply(request, response);
  }
  absl::Status Apply(const std::string& request) {
    return Apply(Parse<v1::ApplyCommandsRequest>(request));
  }

  void Step(int count = 1) {
    for (int i = 0; i < count; ++i) ASSERT_TRUE(simulation->Step(nullptr).ok());
  }

  server::Model& model() { return simulation->model(); }

  server::Context context;
  std::unique_ptr<server::Simulation> simulation;
};

}  // namespace physd::test

#endif  // PHYSD_TESTS_SERVER_SIMULATION_SIMULATION_TEST_H_
