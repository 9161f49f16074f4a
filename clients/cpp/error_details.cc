#include "physd/error_details.h"

#include "absl/strings/cord.h"
#include "google/protobuf/text_format.h"

namespace physd {
namespace {

// Its value is text, since a status that is printed shows it.
constexpr char kErrorPayload[] = "physd.v1.ErrorInfo";

}  // namespace

ErrorDetails DetailsOf(const absl::Status& status) {
  v1::ErrorInfo info;
  const auto payload = status.GetPayload(kErrorPayload);
  if (!payload || !google::protobuf::TextFormat::ParseFromString(
                      std::string(*payload), &info))
    return {.reason = absl::StatusCodeToString(status.code())};
  const auto& metadata = info.metadata();
  return {info.reason(),
          metadata.contains("field") ? metadata.at("field") : "",
          {metadata.begin(), metadata.end()}};
}

absl::Status MakeStatus(int code, const std::string& message,
                        const v1::ErrorInfo& info) {
  absl::Status status(static_cast<absl::StatusCode>(code), message);
  if (!info.reason().empty())
    status.SetPayload(kErrorPayload, absl::Cord(info.ShortDebugString()));
  return status;
}

}  // namespace physd
