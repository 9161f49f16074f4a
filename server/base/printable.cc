#include "server/base/printable.h"

#include <cstdint>
#include <optional>

#include "absl/strings/str_cat.h"
#include "common/unicode.h"

namespace physd::server {
namespace {

// Returns how many bytes of `text` it took.
size_t AppendFirstCharacter(std::string_view text, std::string& line) {
  const std::optional<Utf8Character> first = DecodeFirstCharacter(text);
  if (!first) {
    absl::StrAppend(&line, "\\x", absl::Hex(static_cast<uint8_t>(text[0])));
    return 1;
  }
  if (!ControlsDisplay(first->code_point)) {
    line.append(text.substr(0, first->bytes));
  } else if (first->code_point == '\n') {
    line += "\\n";
  } else {
    absl::StrAppend(&line, "\\u",
                    absl::Hex(first->code_point, absl::kZeroPad4));
  }
  return first->bytes;
}

}  // namespace

std::string Printable(std::string_view text, size_t most_bytes) {
  std::string line;
  while (!text.empty()) {
    const size_t whole = line.size();
    text.remove_prefix(AppendFirstCharacter(text, line));
    if (line.size() > most_bytes) return line.substr(0, whole) + "...";
  }
  return line;
}

}  // namespace physd::server
