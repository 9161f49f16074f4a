#include "server/base/error_details.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "physd/errors.h"

namespace physd::server {
namespace {

constexpr char kReasonPayload[] = "physd/reason";

void AddDetail(const google::protobuf::Message& detail,
               v1::ErrorStatus& status) {
  v1::ErrorDetail& added = *status.add_details();
  added.set_type_url(absl::StrCat("type.googleapis.com/google.rpc.",
                                  detail.GetDescriptor()->name()));
  added.set_value(detail.SerializeAsString());
}

}  // namespace

absl::Status WithReason(
    absl::Status status, const char* reason,
    std::initializer_list<std::pair<const char*, std::string>> metadata) {
  v1::ErrorInfo info;
  info.set_reason(reason);
  for (const auto& [key, value] : metadata)
    (*info.mutable_metadata())[key] = value;
  status.SetPayload(kReasonPayload, absl::Cord(info.SerializeAsString()));
  return status;
}

void Describe(const absl::Status& status, v1::ErrorInfo* info) {
  if (const auto payload = status.GetPayload(kReasonPayload)) {
    info->ParseFromString(std::string(*payload));
  } else {
    info->set_reason(absl::StatusCodeToString(status.code()));
  }
  info->set_domain("physd");
  if (std::string field = FieldOf(status); !field.empty())
    (*info->mutable_metadata())["field"] = std::move(field);
}

// Clients take 8 KiB of trailers by default. The message may take three times
// its length there, and the details four thirds of theirs.
std::string StatusDetails(const absl::Status& status,
                          const std::string& message) {
  constexpr size_t kRoom = 7000;
  if (status.ok()) return "";
  v1::ErrorStatus details;
  details.set_code(status.raw_code());
  details.set_message(message);
  v1::ErrorInfo info;
  Describe(status, &info);
  AddDetail(info, details);
  if (absl::IsInvalidArgument(status) && !FieldOf(status).empty()) {
    v1::BadRequest request;
    v1::BadRequest::FieldViolation& violation = *request.add_field_violations();
    violation.set_field(FieldOf(status));
    violation.set_description(std::string(WithoutField(status).message()));
    AddDetail(request, details);
  }
  return 3 * message.size() + details.ByteSizeLong() * 4 / 3 > kRoom
             ? ""
             : details.SerializeAsString();
}

}  // namespace physd::server
