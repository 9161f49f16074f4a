#include "server/base/errors.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "server/base/printable.h"

namespace physd::server {

bool IsInField(const absl::Status& status, std::string_view field) {
  return (FieldOf(status) + ".").starts_with(std::string(field) + ".");
}

absl::Status OutOfField(std::string_view field, const absl::Status& status) {
  const std::string path = FieldOf(status);
  if (path == field || !IsInField(status, field)) return status;
  return AtField(path.substr(field.size() + 1), WithoutField(status));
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
  return InvalidField(field, "must be from ", least, " to ", most, ", but is ",
                      value);
}

}  // namespace physd::server
