#include <sched.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>

#include "absl/strings/str_format.h"
#include "server/program/commands.h"
#include "server/program/flags.h"
#include "server/rpc/server.h"
#include "server/runtime/host.h"
#include "spdlog/logger.h"
#include "spdlog/sinks/stdout_color_sinks.h"

namespace physd::program {
namespace {

// Must come before any thread starts, so that each inherits the mask.
sigset_t BlockStopSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Threads started from this one will wait for a step to end rather than
// interrupt it, and so handle several messages each time that they wake.
void YieldToSteps() {
  const sched_param none = {};
  sched_setscheduler(0, SCHED_BATCH, &none);
}

}  // namespace

int Serve(std::span<char*> arguments) {
  std::string address = "127.0.0.1:50051";
  int64_t threads = 0;
  const Usage usage = {
      "serve",
      "",
      "Hosts worlds and serves them over gRPC, until SIGTERM or SIGINT.",
      {{"listen", "HOST:PORT",
        "port 0 picks a free one (default: 127.0.0.1:50051)", &address},
       ThreadsFlag(threads)}};
  if (const std::optional<int> exit = ParseFlags(usage, arguments))
    return *exit;

  const sigset_t stop_signals = BlockStopSignals();
  // The daemon outlives whatever reads its output.
  std::signal(SIGPIPE, SIG_IGN);
  const auto log = spdlog::stderr_color_mt("physd");
  runtime::Host host(static_cast<int>(threads),
                     [log](const std::string& line) { log->warn(line); });
  YieldToSteps();
  const auto server = rpc::Server::Start(host, address);
  if (!server.ok()) {
    absl::FPrintF(stderr, "physd: %s\n", server.status().message());
    return kFailure;
  }
  absl::PrintF("physd: listening on %s\n", (*server)->address());
  std::fflush(stdout);
  int signal = 0;
  sigwait(&stop_signals, &signal);
  log->info(absl::StrFormat("stopping on SIG%s", sigabbrev_np(signal)));
  return 0;
}

}  // namespace physd::program
