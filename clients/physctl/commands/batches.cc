// The commands that send batches written in JSON: edits and queries.
#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "clients/physctl/base/files.h"
#include "clients/physctl/commands/commands.h"
#include "clients/physctl/invocation/invocation.h"
#include "clients/physctl/terminal/describer.h"
#include "clients/physctl/terminal/format.h"
#include "google/protobuf/util/json_util.h"

namespace physd::physctl {
namespace {

bool IsInline(const std::string& source) {
  const size_t start = source.find_first_not_of(" \t\r\n");
  return start != std::string::npos &&
         (source[start] == '{' || source[start] == '[');
}

absl::StatusOr<std::string> ReadSource(const std::string& source) {
  if (IsInline(source)) return source;
  return source == "-" ? ReadText(std::cin, "standard input")
                       : ReadText(source);
}

// Protobuf's parser bounds the nesting of objects, but not of arrays. And the
// text is put inside a request, whose other fields it must not reach.
absl::Status CheckNesting(const std::string& json) {
  constexpr int kMaxDepth = 32;
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '\\') {
      ++i;
    } else if (json[i] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      depth += (json[i] == '[') - (json[i] == ']');
    }
    if (depth > kMaxDepth)
      return absl::InvalidArgumentError("arrays nest over 32 deep");
    if (depth == 0 && i + 1 < json.size())
      return absl::InvalidArgumentError("there is more text after the array");
  }
  return absl::OkStatus();
}

// Reads one JSON object, or an array of them, into the repeated `field`.
absl::Status ReadBatch(const std::string& source, const char* field,
                       google::protobuf::Message& request) {
  const auto refusal = [&](absl::string_view reason) {
    const bool is_file = source != "-" && !IsInline(source);
    return absl::InvalidArgumentError(
        absl::StrCat(is_file ? source + ": " : "", reason));
  };
  const absl::StatusOr<std::string> text = ReadSource(source);
  if (!text.ok()) return text.status();
  std::string json(absl::StripAsciiWhitespace(*text));
  if (!IsInline(json)) return refusal("expected a JSON object or array");
  if (json.front() == '{') json = "[" + json + "]";
  if (const absl::Status nested = CheckNesting(json); !nested.ok())
    return refusal(nested.message());
  const auto status = google::protobuf::util::JsonStringToMessage(
      absl::StrCat("{\"", field, "\":", json, "}"), &request);
  if (status.ok()) return absl::OkStatus();
  const std::string reason(status.message());
  return refusal(reason.substr(0, reason.find('\n')));
}

void PrintOutcome(const v1::ApplyCommandsResponse& response) {
  if (response.batch_id() != 0) {
    return PrintLine(absl::StrCat("queued as batch ", response.batch_id(),
                                  " for tick ", response.tick()));
  }
  for (int i = 0; i < response.results_size(); ++i) {
    const v1::CommandResult& result = response.results(i);
    if (result.skipped()) {
      PrintLine(absl::StrCat("commands[", i, "]: skipped"));
    } else if (result.id() != 0) {
      PrintLine(absl::StrCat("commands[", i, "]: added id ", result.id()));
    }
    for (const v1::BlastHit& hit : result.blast_hits()) {
      PrintLine(absl::StrFormat(
          "commands[%d]: hit body %d impulse %s distance %.3f exposure %.2f", i,
          hit.body(), Format(hit.impulse()), hit.distance(), hit.exposure()));
    }
  }
  PrintLine(absl::StrCat("applied before tick ", response.tick()));
}

// The daemon's message may name the query, as the line that shows it does.
std::string WithoutIndex(int index, absl::string_view message) {
  if (absl::ConsumePrefix(&message, absl::StrCat("queries[", index, "]")))
    message.remove_prefix(
        std::min(message.size(), message.find_first_not_of(".: ")));
  return std::string(message);
}

void PrintResult(int index, const v1::QueryResult& result) {
  const std::string start = absl::StrCat("queries[", index, "]: ");
  if (result.code() != 0)
    return PrintLine(start +
                     "failed: " + WithoutIndex(index, result.message()));
  if (result.hits().empty() && result.contacts().empty()) {
    PrintLine(start + "nothing");
  }
  for (const v1::QueryHit& hit : result.hits()) {
    PrintLine(absl::StrFormat(
        "%sbody %d collider %d%s%s at %s normal %s distance %.3f", start,
        hit.body(), hit.collider(),
        hit.has_triangle() ? absl::StrCat(" triangle ", hit.triangle()) : "",
        hit.has_material() ? absl::StrCat(" material ", hit.material()) : "",
        Format(hit.point()), Format(hit.normal()), hit.distance()));
  }
  for (const v1::Contact& contact : result.contacts()) {
    PrintLine(start + Describer().Describe(contact));
  }
}

}  // namespace

absl::Status Apply(const Invocation& call) {
  v1::ApplyCommandsRequest request;
  absl::Status read = ReadBatch(call.words()[1], "commands", request);
  if (!read.ok()) return read;
  request.set_world(call.words()[0]);
  request.set_tick(call.arguments.Count("at-tick", 0));
  request.set_skip_missing(call.arguments.Has("skip-missing"));
  const auto response = call.client.ApplyCommands(request);
  if (!response.ok()) return response.status();
  std::ranges::for_each(response->warnings(), Warn);
  if (call.json()) {
    PrintJson(*response);
  } else {
    PrintOutcome(*response);
  }
  return absl::OkStatus();
}

absl::Status Query(const Invocation& call) {
  v1::QueryWorldRequest request;
  absl::Status read = ReadBatch(call.words()[1], "queries", request);
  if (!read.ok()) return read;
  request.set_world(call.words()[0]);
  const auto response = call.client.QueryWorld(request);
  if (!response.ok()) return response.status();
  if (call.json()) PrintJson(*response);
  int failed = 0;
  for (int i = 0; i < response->results_size(); ++i) {
    if (!call.json()) PrintResult(i, response->results(i));
    failed += response->results(i).code() != 0;
  }
  if (failed == 0) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      failed, " of the ", response->results_size(), " queries failed"));
}

}  // namespace physd::physctl
