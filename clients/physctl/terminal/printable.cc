#include "clients/physctl/terminal/printable.h"

#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "common/unicode.h"

namespace physd::physctl {
namespace {

std::string EscapeCharacters(std::string_view text, bool is_json) {
  constexpr Utf8Character kReplacement = {.code_point = 0xFFFD, .bytes = 1};
  std::string escaped;
  escaped.reserve(text.size());
  while (!text.empty()) {
    const std::optional<Utf8Character> first = DecodeFirstCharacter(text);
    const auto [code, bytes] = first.value_or(kReplacement);
    if ((first && !ControlsDisplay(code)) || (is_json && code == '\n')) {
      escaped += text.substr(0, bytes);
    } else if (is_json || bytes > 1) {
      absl::StrAppendFormat(&escaped, "\\u%04x", code);
    } else {
      escaped += absl::CHexEscape({text.data(), 1});
    }
    text.remove_prefix(bytes);
  }
  return escaped;
}

}  // namespace

std::string Printable(std::string_view text) {
  return EscapeCharacters(text, /*is_json=*/false);
}

std::string PrintableJson(std::string_view json) {
  return EscapeCharacters(json, /*is_json=*/true);
}

}  // namespace physd::physctl
