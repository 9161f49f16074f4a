#include "server/program/serve_options.h"

#include <filesystem>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/program/flags.h"
#include "server/program/machine.h"
#include "server/program/problems.h"

namespace physd::program {

namespace {

// As they were typed.
struct ServeFlags {
  std::string listen = "127.0.0.1:50051";
  std::string http;
  std::string viewer;
  std::string hosts;
  std::string origins;
  AccessFlags access;
  std::string log_format = "text";
  bool insecure = false;
  int64_t threads = 0;
  int64_t shard = -1;
};

std::vector<Flag> LimitFlags(server::Limits& limits,
                             server::Capacity& capacity) {
  constexpr server::Limits kWidest = server::Limits::Widest();
  constexpr int64_t kMostRequestMib = 2047;
  capacity.memory_mib = (UsableMemoryBytes() >> 20) * 3 / 4;
  return {
      LimitFlag("max-worlds", "worlds", capacity.worlds),
      LimitFlag("max-streams", "open streams", capacity.streams),
      LimitFlag("max-subscribers", "pairs of a stream and a world",
                capacity.subscribers),
      LimitFlag("max-load-percent", "load from which new worlds are refused",
                capacity.load_percent),
      LimitFlag("max-memory-mib", "memory that the daemon stays within",
                capacity.memory_mib),
      LimitFlag("max-request-mib", "size of a request", capacity.request_mib,
                kMostRequestMib),
      LimitFlag("max-decoded-mib", "size of a request or file once decoded",
                limits.decoded_mib),
      LimitFlag("max-nesting", "depth of a glTF's JSON", limits.nesting),
      LimitFlag("max-bodies", "bodies in a world", limits.bodies),
      LimitFlag("max-colliders", "colliders in a world", limits.colliders),
      LimitFlag("max-joints", "joints in a world", limits.joints),
      ContactsFlag(limits.contacts),
      LimitFlag("max-triangles", "triangles in a shape", limits.triangles,
                kWidest.triangles),
      LimitFlag("max-hull-points", "points of a hull", limits.hull_points,
                kWidest.hull_points),
      LimitFlag("max-commands", "commands in a batch", limits.commands),
      LimitFlag("max-queue-mib", "a world's batches for later ticks",
                limits.queue_mib),
      {"max-history-seconds", "N", "a world's history (default: 10)",
       CountFlag{&limits.history_seconds, 0, kWidest.history_seconds}}};
}

Usage ServeUsage(ServeFlags& flags, ServeOptions& options) {
  Usage usage = {
      "serve",
      "",
      "Hosts worlds and serves them over gRPC, until SIGTERM or SIGINT.",
      {{"listen", "HOST:PORT",
        "for gRPC; port 0 picks a free one (default: 127.0.0.1:50051)",
        &flags.listen},
       {"http", "HOST:PORT",
        "for the viewer, gRPC-Web and metrics, or off (default: "
        "127.0.0.1:8080)",
        &flags.http},
       ThreadsFlag(flags.threads),
       {"data-dir", "DIR", "keep durable worlds there", &options.data_folder},
       {"shard", "N", "be shard N of a fleet",
        CountFlag{&flags.shard, 0, 9999}},
       {"log-format", "FORMAT", "text or json (default: text)",
        &flags.log_format},
       {"token", "TOKEN", "need this token; PHYSD_TOKEN keeps it out of ps",
        &flags.access.token},
       {"token-file", "FILE",
        "need one of these: lines of TOKEN read|write [PREFIX]",
        &flags.access.token_file},
       {"tls-cert", "FILE", "use TLS on both ports, with this PEM chain",
        &flags.access.certificate},
       {"tls-key", "FILE", "its private key", &flags.access.key},
       {"tls-client-ca", "FILE",
        "need a client certificate signed by this authority",
        &flags.access.client_authority},
       {"insecure", "",
        "listen beyond loopback with no token and no --tls-client-ca",
        &flags.insecure},
       {"allow-hosts", "NAMES",
        "host names of the web port, besides localhost, with commas",
        &flags.hosts},
       {"allow-origins", "ORIGINS",
        "other sites that may call it, such as http://localhost:5173",
        &flags.origins},
       {"viewer-dir", "DIR",
        "the viewer's files (default: ../share/physd/viewer from the program)",
        &flags.viewer}}};
  for (const Flag& flag :
       LimitFlags(options.host.limits, options.host.capacity))
    usage.flags.push_back(flag);
  return usage;
}

absl::Status ReadEndpoint(const char* flag, const std::string& text,
                          access::Endpoint& endpoint) {
  const absl::StatusOr<access::Endpoint> parsed = access::Endpoint::Parse(text);
  if (parsed.ok()) endpoint = *parsed;
  return server::AtField(flag, parsed.status());
}

std::vector<std::string> SplitList(const std::string& text) {
  std::vector<std::string> items;
  for (const absl::string_view item :
       absl::StrSplit(text, absl::ByAnyChar(", \r\n"), absl::SkipEmpty()))
    items.emplace_back(absl::StripSuffix(item, "/"));
  return items;
}

absl::Status ReadWeb(const ServeFlags& flags, ServeOptions& options) {
  options.web_was_chosen = !flags.http.empty();
  if (absl::AsciiStrToLower(flags.http) == "off") return absl::OkStatus();
  PHYSD_RETURN_IF_ERROR(
      ReadEndpoint("--http", flags.http.empty() ? "127.0.0.1:8080" : flags.http,
                   options.web.emplace()));
  options.site = {flags.viewer, SplitList(flags.hosts),
                  SplitList(flags.origins)};
  options.site.hosts.push_back(options.web->host);
  std::error_code error;
  if (flags.viewer.empty())
    options.site.viewer =
        std::filesystem::read_symlink("/proc/self/exe", error).parent_path() /
        "../share/physd/viewer";
  return absl::OkStatus();
}

absl::Status ReadAccess(const ServeFlags& flags, ServeOptions& options) {
  PHYSD_RETURN_IF_ERROR(options.access_files.Load(flags.access));
  if (!options.IsOpenToAll() || flags.insecure) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "to listen beyond loopback it needs a token (--token or --token-file) or "
      "client certificates (--tls-client-ca), or else --insecure, which lets "
      "everyone in");
}

absl::Status ReadOptions(const ServeFlags& flags, ServeOptions& options) {
  options.host.threads = static_cast<int>(flags.threads);
  if (flags.shard >= 0) options.host.shard = flags.shard;
  const std::string format = absl::AsciiStrToLower(flags.log_format);
  options.json_log = format == "json";
  if (!options.json_log && format != "text")
    return absl::InvalidArgumentError("--log-format must be text or json");
  PHYSD_RETURN_IF_ERROR(ReadEndpoint("--listen", flags.listen, options.grpc));
  PHYSD_RETURN_IF_ERROR(ReadWeb(flags, options));
  return ReadAccess(flags, options);
}

}  // namespace

std::optional<int> ParseServeOptions(std::span<char*> arguments,
                                     ServeOptions& options) {
  ServeFlags flags;
  if (const std::optional<int> exit =
          ParseFlags(ServeUsage(flags, options), arguments))
    return exit;
  const absl::Status status = ReadOptions(flags, options);
  if (status.ok()) return std::nullopt;
  PrintProblem("%s", status.message());
  return kUsageError;
}

}  // namespace physd::program
