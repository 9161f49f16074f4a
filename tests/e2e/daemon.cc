#include "tests/e2e/daemon.h"

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "google/protobuf/text_format.h"

namespace physd::e2e {
std::string AddressOf(Process& daemon) {
  const std::string line = daemon.ReadLine();
  const size_t start = line.find("127.0.0.1:");
  if (start == std::string::npos) {
    std::cerr << "physd did not start: " << line << daemon.Finish().errors;
    std::abort();
  }
  return line.substr(start, line.find_first_of(" \n", start) - start);
}

std::vector<std::string> Serve(std::vector<std::string> flags) {
  flags.insert(flags.begin(),
               {PHYSD_PATH, "serve", "--listen=127.0.0.1:0", "--http=off"});
  return flags;
}

std::string ExampleScene(const std::string& name) {
  return EXAMPLE_SCENES_PATH "/" + name + ".json";
}

DaemonTest::DaemonTest()
    : daemon_(Serve({})),
      address_(AddressOf(daemon_)),
      client_({.server = address_}) {
  std::string pattern = testing::TempDir() + "physd-e2e-XXXXXX";
  folder_ = mkdtemp(pattern.data());
}

DaemonTest::~DaemonTest() { std::filesystem::remove_all(folder_); }

void DaemonTest::Restart(std::vector<std::string> flags) {
  daemon_.Signal(SIGKILL);
  daemon_.Finish();
  flags.push_back("--listen=" + address_);
  daemon_ = Process(Serve(flags));
  AddressOf(daemon_);
  client_ = Client({.server = address_});
}

std::string DaemonTest::WriteFile(const std::string& name,
                                  const std::string& bytes) {
  std::filesystem::create_directories((folder_ / name).parent_path());
  std::ofstream(folder_ / name, std::ios::binary) << bytes;
  return folder_ / name;
}

v1::World DaemonTest::Create(const v1::Scene& scene) {
  v1::CreateWorldRequest request;
  request.set_name(kWorld);
  request.set_paused(true);
  *request.mutable_scene() = scene;
  const v1::CreateWorldResponse response = Must(client_.CreateWorld(request));
  EXPECT_THAT(response.warnings(), testing::IsEmpty());
  return response.world();
}

v1::World DaemonTest::CreateExample(const std::string& name) {
  return Create(Must(client_.ImportSceneFile(ExampleScene(name))).scene);
}

v1::StepReport DaemonTest::Step(int ticks) {
  v1::StepWorldRequest request;
  request.set_name(kWorld);
  request.set_ticks(ticks);
  request.set_view(v1::STEP_VIEW_REPORT);
  return Must(client_.StepWorld(request)).report();
}

void DaemonTest::Apply(const std::string& commands) {
  v1::ApplyCommandsRequest request;
  ASSERT_TRUE(
      google::protobuf::TextFormat::ParseFromString(commands, &request));
  request.set_world(kWorld);
  Must(client_.ApplyCommands(request));
}

v1::Body DaemonTest::BodyOf(uint64_t id) {
  v1::GetBodyRequest request;
  request.set_world(kWorld);
  request.set_id(id);
  return Must(client_.GetBody(request)).body();
}

}  // namespace physd::e2e
