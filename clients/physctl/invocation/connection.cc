#include "clients/physctl/invocation/connection.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <sstream>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "clients/physctl/base/clock.h"
#include "clients/physctl/base/files.h"

namespace physd::physctl {
namespace {

std::string Setting(const Arguments& arguments, const char* flag,
                    const char* variable) {
  const char* value = std::getenv(variable);
  return arguments.Text(flag, value != nullptr ? value : "");
}

// The first word that is not in a comment, so a daemon's token file will do.
absl::StatusOr<std::string> ReadToken(const std::string& file) {
  const absl::StatusOr<std::string> text = ReadText(file);
  if (!text.ok()) return text.status();
  std::istringstream words(*text);
  for (std::string word; words >> word; std::getline(words, word)) {
    if (!word.starts_with('#')) return word;
  }
  return absl::InvalidArgumentError(file + ": holds no token");
}

absl::Status ReadPem(const std::string& file, std::string& pem) {
  if (file.empty()) return absl::OkStatus();
  const absl::StatusOr<std::string> text = ReadText(file);
  if (!text.ok()) return text.status();
  if (!absl::StrContains(*text, "-----BEGIN "))
    return absl::InvalidArgumentError(file + ": is not a PEM file");
  pem = *text;
  return absl::OkStatus();
}

absl::Status ReadTls(const Arguments& arguments, ClientOptions& options) {
  TlsOptions tls;
  absl::Status status =
      ReadPem(Setting(arguments, "ca", "PHYSD_CA"), tls.authority);
  status.Update(
      ReadPem(Setting(arguments, "cert", "PHYSD_CERT"), tls.certificate));
  status.Update(ReadPem(Setting(arguments, "key", "PHYSD_KEY"), tls.key));
  if (tls.certificate.empty() != tls.key.empty())
    status.Update(absl::InvalidArgumentError("--cert and --key go together"));
  if (arguments.Has("tls") || !tls.authority.empty() || !tls.key.empty())
    options.tls = tls;
  return status;
}

// gRPC gives one code for every failure to connect, so its message has to tell
// them apart.
bool NothingListens(const absl::Status& status) {
  return absl::IsUnavailable(status) &&
         (absl::StrContains(status.message(), "connect to remote host") ||
          absl::StrContains(status.message(), "No such file"));
}

std::string ExplainUnavailable(const absl::Status& status,
                               const ClientOptions& options) {
  const std::string message(status.message());
  const auto says = [&](const char* text) {
    return absl::StrContains(message, text);
  };
  const std::string where = absl::StrCat(options.server, " (", message, ")");
  if (says("DNS resolution failed")) return "cannot find " + where;
  if (!says("failed to connect to all addresses"))
    return absl::StrCat("the daemon at ", options.server,
                        " is unavailable: ", message);
  if (NothingListens(status))
    return "no daemon answers at " + where + "; `physd serve` starts one";
  if (options.tls)
    return "TLS failed with " + where +
           "; check that it uses TLS, that --ca signed its certificate for "
           "this name, and whether it needs --cert and --key";
  return "the connection was closed by " + where +
         "; if it uses TLS, give --tls or --ca";
}

}  // namespace

absl::StatusOr<ClientOptions> ReadClientOptions(const Arguments& arguments) {
  ClientOptions options;
  const std::string server = Setting(arguments, "server", "PHYSD_SERVER");
  if (!server.empty()) options.server = server;
  if (const auto seconds = arguments.Seconds("timeout")) {
    options.timeout = std::chrono::ceil<std::chrono::milliseconds>(
        std::chrono::duration<double>(*seconds));
  }
  options.token = Setting(arguments, "token", "PHYSD_TOKEN");
  if (arguments.Has("token-file")) {
    if (arguments.Has("token"))
      return absl::InvalidArgumentError(
          "give --token or --token-file, not both");
    const auto token = ReadToken(arguments.Text("token-file", ""));
    if (!token.ok()) return token.status();
    options.token = *token;
  }
  if (absl::Status status = ReadTls(arguments, options); !status.ok())
    return status;
  return options;
}

void AwaitDaemon(ClientOptions options) {
  constexpr std::chrono::milliseconds kLongestWait(2000);
  constexpr std::chrono::milliseconds kProbeTimeout(100);
  constexpr double kPauseSeconds = 0.02;
  const std::chrono::duration<double> wait =
      std::min(kLongestWait, options.timeout.value_or(kLongestWait));
  const double end = Now() + wait.count();
  options.timeout = kProbeTimeout;
  const Client client(options);
  while (Now() < end && NothingListens(client.CheckHealth()))
    SleepUntil(Now() + kPauseSeconds);
}

bool IsLostDaemon(const absl::Status& status) {
  // A proxy that loses its daemon resets the call, which gives the last three.
  return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsCancelled(status) || absl::IsInternal(status) ||
         absl::IsUnknown(status);
}

std::string Explain(const absl::Status& status, const ClientOptions& options) {
  if (absl::IsUnavailable(status)) return ExplainUnavailable(status, options);
  std::string message(status.message());
  // This is how a daemon that dies behind a proxy looks.
  if (message == "Stream removed" || absl::StrContains(message, "RST_STREAM"))
    return absl::StrCat("the daemon behind ", options.server, " was lost (",
                        message, ")");
  if (absl::IsDeadlineExceeded(status) && message == "Deadline Exceeded")
    return absl::StrCat("the daemon at ", options.server,
                        " did not answer in time (", message, ")");
  if (absl::IsUnauthenticated(status) && options.token.empty())
    return message + "; give --token or --token-file, or set PHYSD_TOKEN";
  return message;
}

}  // namespace physd::physctl
