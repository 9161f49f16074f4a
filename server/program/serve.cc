#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "server/program/commands.h"
#include "server/program/logs.h"
#include "server/program/problems.h"
#include "server/program/serve_options.h"
#include "server/service/host.h"
#include "server/transport/http/server.h"
#include "server/transport/rpc/server.h"

namespace physd::program {

namespace {

// Until the data folder is opened, there is nothing to finish.
void ExitOnStopSignals() {
  for (const int signal : {SIGTERM, SIGINT})
    std::signal(signal, [](int /*signal*/) { _exit(0); });
}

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

absl::StatusOr<std::unique_ptr<rpc::Server>> StartGrpc(
    const ServeOptions& options, gate::Gate& gate) {
  std::vector<access::Endpoint> endpoints;
  if (options.tcp) endpoints.push_back(*options.tcp);
  if (options.socket) endpoints.push_back(*options.socket);
  return rpc::Server::Start(gate, endpoints, options.access_files.tls());
}

absl::StatusOr<std::unique_ptr<http::Server>> StartWeb(
    const ServeOptions& options, gate::Gate& gate, rpc::Server& server,
    spdlog::logger& log) {
  if (!options.web) return nullptr;
  auto web = http::Server::Start(
      {gate, [&server] { return server.CheckAlive(); }, options.site},
      *options.web, options.access_files.tls());
  if (web.ok() || options.web_was_chosen) return web;
  log.warn("{}; there is no web port, unless --http names another",
           std::string(web.status().message()));
  return nullptr;
}

// Returns whether one came within that time.
bool AwaitStopSignal(const sigset_t& signals, timespec time,
                     spdlog::logger& log) {
  const int signal = sigtimedwait(&signals, nullptr, &time);
  if (signal > 0) log.info("stopping on SIG{}", sigabbrev_np(signal));
  return signal > 0;
}

void LogReload(const std::optional<absl::Status>& reload, const char* what,
               spdlog::logger& log) {
  if (!reload) return;
  if (reload->ok()) {
    log.info("reloaded the {}", what);
  } else {
    log.warn("keeping the previous {}: {}", what,
             std::string(reload->message()));
  }
}

void Reload(AccessFiles& files, rpc::Server& server, http::Server* web,
            spdlog::logger& log) {
  LogReload(files.ReloadTokens(), "tokens", log);
  const std::optional<absl::Status> reload = files.ReloadTls();
  if (reload && reload->ok()) {
    server.Renew(files.tls());
    if (web != nullptr) web->Renew(files.tls());
  }
  LogReload(reload, "certificates", log);
}

void PrintAddresses(const rpc::Server& server, const http::Server* web,
                    const access::Tls& tls) {
  for (const access::Endpoint& endpoint : server.endpoints())
    absl::PrintF("physd: listening on %s\n",
                 server::Printable(endpoint.Text()));
  if (web != nullptr)
    absl::PrintF("physd: viewer at %s://%s/\n",
                 tls.key.empty() ? "http" : "https", web->endpoint().Text());
  std::fflush(stdout);
}

// The web port goes first, since its probes ask the gRPC server.
absl::Status ServeUntil(const sigset_t& stop_signals, ServeOptions& options,
                        server::Host& host, spdlog::logger& log) {
  constexpr timespec kReloadPeriod = {.tv_nsec = 500'000'000};
  if (AwaitStopSignal(stop_signals, {}, log)) return absl::OkStatus();
  YieldToSteps();
  AccessFiles& files = options.access_files;
  gate::Gate gate(host, files.tokens());
  const auto server = StartGrpc(options, gate);
  if (!server.ok()) return server.status();
  const auto web = StartWeb(options, gate, **server, log);
  if (!web.ok()) return web.status();
  if (options.IsOpenToAll())
    log.warn("whoever can reach the daemon controls every world");
  PrintAddresses(**server, web->get(), files.tls());
  while (!AwaitStopSignal(stop_signals, kReloadPeriod, log))
    Reload(files, **server, web->get(), log);
  host.Close();
  return absl::OkStatus();
}

absl::Status RunDaemon(ServeOptions& options) {
  const sigset_t stop_signals = PrepareProcess();
  const std::shared_ptr<spdlog::logger> log = StartLog(options.json_log);
  options.host.log = [log](const std::string& line) { log->warn("{}", line); };
  const std::string folder =
      "the data folder " + server::Quote(options.data_folder);
  std::optional<storage::Store> store;
  if (!options.data_folder.empty()) {
    auto database = storage::Database::Open(options.data_folder);
    PHYSD_RETURN_IF_ERROR(server::AtField(folder, database.status()));
    options.host.store = &store.emplace(*std::move(database));
  }
  server::Host host(options.host);
  PHYSD_RETURN_IF_ERROR(server::AtField(folder, host.Recover()));
  const absl::Status status = ServeUntil(stop_signals, options, host, *log);
  // Also when no port has opened, so that the worlds are kept.
  host.Close();
  return status;
}

}  // namespace

int Serve(std::span<char*> arguments) {
  ExitOnStopSignals();
  ServeOptions options;
  if (const std::optional<int> exit = ParseServeOptions(arguments, options))
    return *exit;
  const absl::Status status = RunDaemon(options);
  // exit() would wait for the thread that is stuck in writing the log.
  if (!DrainLog()) _exit(status.ok() ? 0 : kFailure);
  if (status.ok()) return 0;
  PrintProblem("%s", status.message());
  return kFailure;
}

}  // namespace physd::program
