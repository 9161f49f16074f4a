#include "server/base/errors.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "server/base/printable.h"

namespace physd::server {
namespace {

absl::Status Prefixed(std::string prefix, const absl::Status& status) {
  absl::StrAppend(&prefix, status.message());
  return {status.code(), prefix};
}

}  // namespace

absl::Status InField(std::string_view field, const absl::Status& status) {
  return status.ok() ? status : Prefixed(std::string(field) + ".", status);
}

absl::Status InField(std::string_view field, size_t index,
                     const absl::Status& status) {
  if (status.ok()) return status;
  return InField(absl::StrCat(std::string(field), "[", index, "]"), status);
}

absl::Status AtField(std::string_view field, const absl::Status& status) {
  return status.ok() ? status : Prefixed(std::string(field) + ": ", status);
}

absl::Status FromEngine(const absl::Status& status) {
  if (status.ok()) return status;
  const absl::string_view message = status.message();
  const absl::string_view path = message.substr(0, message.find(':'));
  const std::string respelled =
      absl::StrReplaceAll(path, {{"pose.", ""},
                                 {"properties.", ""},
                                 {"mass.mass", "mass"},
                                 {"mass.center", "center"},
                                 {"mass.inertia", "inertia"},
                                 {"kind.", ""},
                                 {".axis.", "."},
                                 {"spring.softness", "spring"},
                                 {"linear[0]", "linear_x"},
                                 {"linear[1]", "linear_y"},
                                 {"linear[2]", "linear_z"},
                                 {"angular[0]", "angular_x"},
                                 {"angular[1]", "angular_y"},
                                 {"angular[2]", "angular_z"}});
  return {status.code(), absl::StrCat(respelled, message.substr(path.size()))};
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 128;
  size_t length = std::min(text.size(), kLongest);
  // Do not cut within a UTF-8 sequence.
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) {
    --length;
  }
  return absl::StrCat("\"",
                      Printable(absl::Utf8SafeCEscape({text.data(), length})),
                      length < text.size() ? "...\"" : "\"");
}

absl::Status CheckRange(const char* field, double value, double least,
                        double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      field, ": must be from ", least, " to ", most, ", but is ", value));
}

}  // namespace physd::server
