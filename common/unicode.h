// What physd and physctl both need to know to escape users' text. It depends on
// nothing, so that neither program has to depend on the other.
#ifndef PHYSD_COMMON_UNICODE_H_
#define PHYSD_COMMON_UNICODE_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace physd {

struct Utf8Character {
  uint32_t code_point;
  size_t bytes;
};

// The first character, if it is well formed by RFC 3629: no longer than it need
// be, no surrogate, and not past U+10FFFF.
inline std::optional<Utf8Character> DecodeFirstCharacter(
    std::string_view text) {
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
inline bool ControlsDisplay(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || code == 0x061C ||
         code == 0x200E || code == 0x200F ||
         (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

}  // namespace physd

#endif  // PHYSD_COMMON_UNICODE_H_
