// How late the ticks of a 1 kHz world are, beside a bare timer loop. The two
// take turns of a second. Prints their medians and 99th percentiles, in
// microseconds.
//
//   bench_lateness FILE SECONDS
#include <sys/prctl.h>

#include <algorithm>
#include <cstdio>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "server/base/files.h"
#include "server/formats/import/scene_file.h"
#include "server/service/host.h"

namespace {

namespace v1 = physd::v1;
namespace server = physd::server;
using server::Clock;

template <typename Response, typename Request>
void Ask(server::Host& host, Request request) {
  request.set_name("table");
  Response response;
  const auto done = std::make_shared<std::promise<absl::Status>>();
  host.Serve(request, response,
             {[] { return false; },
              [done](const absl::Status& status) { done->set_value(status); }});
  if (!done->get_future().get().ok()) std::abort();
}

// Notes how late each frame is when it is handed to the transport.
struct Listener final : server::StreamWriter {
  void Write(const server::Packets& packets) override {
    const double now = server::ServerTime(Clock::now());
    for (const auto& packet : packets) {
      v1::Frame frame;
      if (frame.ParseFromString(packet->bytes) && frame.has_poses())
        lateness.push_back(now - frame.server_time());
    }
    outbox.get()->WriteDone(true);
  }
  void Finish(const absl::Status& /*status*/) override {}
  void Abort() override {}
  std::string peer() const override { return ""; }

  std::shared_future<std::shared_ptr<server::Outbox>> outbox;
  std::vector<double> lateness;
};

void WakeForASecond(std::vector<double>& lateness) {
  server::Time due = Clock::now();
  for (int tick = 0; tick < 1000; ++tick) {
    std::this_thread::sleep_until(due += std::chrono::milliseconds(1));
    lateness.push_back(server::Seconds(Clock::now() - due).count());
  }
}

void Print(std::vector<double>& seconds) {
  std::ranges::sort(seconds);
  std::printf("%.0f %.0f\n", 1e6 * seconds[seconds.size() / 2],
              1e6 * seconds[seconds.size() * 99 / 100]);
}

}  // namespace

int main(int /*argc*/, char** argv) {
  prctl(PR_SET_TIMERSLACK, 1);
  v1::CreateWorldRequest create;
  *create.mutable_scene() =
      physd::server::ParseSceneFile(
          argv[1], physd::server::ReadWholeFile(argv[1]).value(), {})
          .value()
          .scene;
  create.mutable_scene()->mutable_settings()->set_disable_sleeping(true);
  create.set_paused(true);

  Listener listener;
  std::promise<std::shared_ptr<server::Outbox>> outbox;
  listener.outbox = outbox.get_future();
  server::Host host({.threads = 2, .log = [](const std::string& /*line*/) {}});
  Ask<v1::CreateWorldResponse>(host, create);
  v1::WatchWorldsRequest watch;
  watch.add_worlds("table");
  outbox.set_value(host.Stream(watch, listener).value());

  std::vector<double> bare;
  for (int second = 0; second < std::stoi(argv[2]); ++second) {
    Ask<v1::ResumeWorldResponse>(host, v1::ResumeWorldRequest());
    std::this_thread::sleep_for(std::chrono::seconds(1));
    Ask<v1::PauseWorldResponse>(host, v1::PauseWorldRequest());
    WakeForASecond(bare);
  }
  Print(listener.lateness);
  Print(bare);
}
