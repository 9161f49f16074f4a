#include "server/program/serve_options.h"

#include <grp.h>

#include <filesystem>
#include <set>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "server/base/errors.h"
#include "server/program/command_line.h"
#include "server/program/problems.h"

namespace physd::program {

namespace {

constexpr char kDefaultListen[] = "127.0.0.1:50051";
constexpr char kDefaultHttp[] = "127.0.0.1:8080";

std::vector<std::string> SplitList(const std::string& text) {
  std::vector<std::string> items;
  for (const absl::string_view item :
       absl::StrSplit(text, absl::ByAnyChar(", \r\n"), absl::SkipEmpty()))
    items.emplace_back(absl::StripSuffix(item, "/"));
  return items;
}

// A variable cannot be given twice, so a comma may also part the two addresses.
// Of each kind the last counts, as with any flag.
absl::Status ReadListen(std::vector<std::string> values,
                        ServeOptions& options) {
  if (values.empty()) values = {kDefaultListen};
  for (const std::string& value : values) {
    std::set<bool> kinds;
    for (const absl::string_view text : absl::StrSplit(value, ',')) {
      const auto endpoint = access::Endpoint::Parse(
          std::string(absl::StripAsciiWhitespace(text)));
      if (!endpoint.ok()) return endpoint.status();
      if (!kinds.insert(endpoint->IsUnixSocket()).second)
        return absl::InvalidArgumentError(
            "the daemon listens on at most one HOST:PORT and one unix:PATH");
      (endpoint->IsUnixSocket() ? options.socket : options.tcp) = *endpoint;
    }
  }
  return absl::OkStatus();
}

// It takes a name or, as a container may have no names, a number.
absl::Status ReadSocketGroup(const std::string& name, ServeOptions& options) {
  if (name.empty()) return absl::OkStatus();
  if (!options.socket)
    return absl::InvalidArgumentError("needs --listen=unix:PATH");
  if (const group* found = getgrnam(name.c_str())) {
    options.socket->group = found->gr_gid;
  } else if (!absl::SimpleAtoi(name, &options.socket->group.emplace())) {
    return absl::InvalidArgumentError("there is no group " +
                                      server::Quote(name));
  }
  return absl::OkStatus();
}

// Beside a Unix socket alone, a web port would let in the local users whom the
// socket's permissions keep out. So there it must be asked for.
absl::Status ReadWeb(const ServeFlags& flags, ServeOptions& options) {
  options.web_was_chosen = !flags.http.empty();
  if (options.web_was_chosen ? absl::AsciiStrToLower(flags.http) == "off"
                             : !options.tcp)
    return absl::OkStatus();
  const auto web = access::Endpoint::Parse(
      options.web_was_chosen ? flags.http : kDefaultHttp);
  if (!web.ok() || web->IsUnixSocket())
    return absl::InvalidArgumentError(
        "--http: the address must be HOST:PORT or off, but is " +
        server::Quote(flags.http));
  options.web = *web;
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
  if (!flags.access.certificate.empty() && !options.tcp && !options.web)
    return absl::InvalidArgumentError(
        "--tls-cert: a Unix socket has no TLS, and there is no other port");
  if (!options.IsOpenToAll() || flags.insecure) return absl::OkStatus();
  return absl::FailedPreconditionError(
      "to listen beyond loopback it needs a token (--token or --token-file) or "
      "client certificates (--tls-client-ca), or else --insecure, which lets "
      "everyone in");
}

absl::Status ReadOptions(const ServeFlags& flags, ServeOptions& options) {
  options.host.threads = static_cast<int>(flags.threads);
  options.host.limits = flags.limits;
  options.host.capacity = flags.capacity;
  options.data_folder = flags.data_folder;
  if (flags.shard >= 0) options.host.shard = flags.shard;
  const std::string format = absl::AsciiStrToLower(flags.log_format);
  options.json_log = format == "json";
  if (!options.json_log && format != "text")
    return absl::InvalidArgumentError("--log-format must be text or json");
  PHYSD_RETURN_IF_ERROR(
      server::AtField("--listen", ReadListen(flags.listen, options)));
  PHYSD_RETURN_IF_ERROR(server::AtField(
      "--socket-group", ReadSocketGroup(flags.socket_group, options)));
  PHYSD_RETURN_IF_ERROR(ReadWeb(flags, options));
  return ReadAccess(flags, options);
}

}  // namespace

std::optional<int> ParseServeOptions(std::span<char*> arguments,
                                     ServeOptions& options) {
  ServeFlags flags;
  if (const std::optional<int> exit = ParseServeFlags(arguments, flags))
    return exit;
  const absl::Status status = ReadOptions(flags, options);
  if (status.ok()) return std::nullopt;
  PrintProblem("%s", status.message());
  return kUsageError;
}

}  // namespace physd::program
