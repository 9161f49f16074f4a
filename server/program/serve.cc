#include <sched.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "server/http/server.h"
#include "server/program/commands.h"
#include "server/program/flags.h"
#include "server/program/logs.h"
#include "server/program/serve_options.h"
#include "server/rpc/server.h"
#include "server/runtime/host.h"

namespace physd::program {

namespace {

// Must come before any thread starts, so that each inherits the mask.
sigset_t PrepareProcess() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // The daemon outlives whatever reads its output, and a quota on file size.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Debian's Abseil would keep a graph of every lock that gRPC takes.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // The usual soft limit, 1,024, is fewer than it has streams.
  rlimit files = {};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  return signals;
}

// Threads started from this one will wait for a step to end rather than
// interrupt it, and so handle several messages each time that they wake.
void YieldToSteps() {
  const sched_param none = {};
  sched_setscheduler(0, SCHED_BATCH, &none);
}

absl::StatusOr<std::unique_ptr<http::Server>> StartWeb(
    const ServeOptions& options, runtime::Host& host, rpc::Server& server,
    spdlog::logger& log) {
  if (!options.web) return nullptr;
  auto web = http::Server::Start({host, options.tokens, server, options.site},
                                 *options.web, options.tls);
  if (web.ok() || options.web_was_chosen) return web;
  log.warn("{}; there is no web port, unless --http names another",
           std::string(web.status().message()));
  return nullptr;
}

absl::Status ServeUntil(const sigset_t& stop_signals,
                        const ServeOptions& options, runtime::Host& host,
                        spdlog::logger& log) {
  YieldToSteps();
  const auto server =
      rpc::Server::Start(host, options.tokens, options.grpc, options.tls);
  if (!server.ok()) return server.status();
  const auto web = StartWeb(options, host, **server, log);
  if (!web.ok()) return web.status();
  if (options.BeyondLoopback() && options.tokens.empty() &&
      options.tls.client_authority.empty())
    log.warn("whoever can reach the daemon controls every world");
  absl::PrintF("physd: listening on %s\n", (*server)->endpoint().Text());
  if (*web != nullptr)
    absl::PrintF("physd: viewer at %s://%s/\n",
                 options.tls.key.empty() ? "http" : "https",
                 (*web)->endpoint().Text());
  std::fflush(stdout);

  int signal = 0;
  sigwait(&stop_signals, &signal);
  log.info("stopping on SIG{}", sigabbrev_np(signal));
  host.Close();
  return absl::OkStatus();
}

absl::Status RunDaemon(ServeOptions& options) {
  const sigset_t stop_signals = PrepareProcess();
  const std::shared_ptr<spdlog::logger> log = StartLog(options.json_log);
  options.host.log = [log](const std::string& line) { log->warn("{}", line); };
  const std::string folder =
      "the data folder " + scene::Quote(options.data_folder);
  std::optional<storage::Store> store;
  if (!options.data_folder.empty()) {
    auto database = storage::Database::Open(options.data_folder);
    PHYSD_RETURN_IF_ERROR(scene::AtField(folder, database.status()));
    options.host.store = &store.emplace(*std::move(database));
  }
  runtime::Host host(options.host);
  PHYSD_RETURN_IF_ERROR(scene::AtField(folder, host.Recover()));
  return ServeUntil(stop_signals, options, host, *log);
}

}  // namespace

int Serve(std::span<char*> arguments) {
  ServeOptions options;
  if (const std::optional<int> exit = ParseServeOptions(arguments, options))
    return *exit;
  const absl::Status status = RunDaemon(options);
  if (status.ok()) return 0;
  absl::FPrintF(stderr, "physd: %s\n", status.message());
  return kFailure;
}

}  // namespace physd::program
