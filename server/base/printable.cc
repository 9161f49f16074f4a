#include "server/base/printable.h"

#include <bit>
#include <cstdint>
#include <optional>

#include "absl/strings/str_cat.h"

namespace physd::server {
namespace {

struct Utf8Character {
  uint32_t code_point;
  size_t bytes;
};

// The first character, if it is well formed by RFC 3629: no longer than it need
// be, no surrogate, and not past U+10FFFF.
std::optional<Utf8Character> DecodeFirstCharacter(std::string_view text) {
  constexpr uint32_t kLeastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<uint8_t>(text.front());
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return Utf8Character{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;
  uint32_t code = lead & (0x7F >> bytes);
  for (const char next : text.substr(1, bytes - 1)) {
    if ((next & 0xC0) != 0x80) return std::nullopt;
    code = code << 6 | (next & 0x3F);
  }
  if (code < kLeastOfLength[bytes] || code > 0x10FFFF ||
      (code >= 0xD800 && code <= 0xDFFF))
    return std::nullopt;
  return Utf8Character{code, bytes};
}

// Unicode's category Cc, its line and paragraph separators (U+2028 and U+2029),
// and the characters with the property Bidi_Control.
bool ControlsDisplay(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x061C ||
         code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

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
