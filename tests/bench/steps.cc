// Steps a scene, and prints as JSON the seconds of each step, the share of all
// that time in which only one thread had work, and the peak resident memory
// that the world added.
//
//   bench_steps FILE TICKS [THREADS [avx2]]
#include <malloc.h>

#include <cstdio>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/parallel/worker_group.h"
#include "hwy/targets.h"
#include "physd/executor.h"
#include "server/base/files.h"
#include "server/formats/import/scene_file.h"
#include "server/sim/scene_loader.h"
#include "server/sim/simulation.h"

namespace {

long StatusKibibytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != key) {
  }
  long value = 0;
  status >> value;
  return value;
}

// Leaves the parsed file out of the peak.
void ResetPeakMemory() {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << 5;
}

auto Load(const char* file) {
  physd::v1::CreateWorldResponse loaded;
  return physd::server::LoadScene(
             physd::server::ParseSceneFile(
                 file, physd::server::ReadWholeFile(file).value(), {})
                 .value()
                 .scene,
             loaded)
      .value();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) {
    std::fputs("Usage: bench_steps FILE TICKS [THREADS [avx2]]\n", stderr);
    return 2;
  }
  const auto pool = physd::MakeThreadPool(argc > 3 ? std::stoi(argv[3]) : 1);
  if (argc > 4) hwy::DisableTargets(HWY_AVX3);
  const long before = StatusKibibytes("RssAnon:");
  const auto simulation = Load(argv[1]);
  ResetPeakMemory();
  std::vector<double> seconds(std::stoul(argv[2]));
  for (double& step : seconds) {
    step = simulation->Step(pool.get()).value();
    simulation->model().TakeChanges();
  }
  const double shared = physd::internal::WorkerGroup::SharedSecondsOfThread();
  std::printf(
      "{\"peak_kibibytes\": %ld, \"serial_share\": %.4f, \"step_seconds\": "
      "[%s]}\n",
      StatusKibibytes("VmHWM:") - StatusKibibytes("RssFile:") - before,
      1 - shared / std::accumulate(seconds.begin(), seconds.end(), 0.0),
      absl::StrJoin(seconds, ",").c_str());
}
