#include "server/formats/gltf/json_errors.h"

#include <algorithm>

#include "nlohmann/json.hpp"
#include "server/formats/gltf/json.h"

namespace physd::gltf {
namespace {

// The library writes "[code] reason; last read: 'bytes'; expected thing", where
// the last two parts may be missing. The bytes are raw, and may end within a
// character, so they are cut out.
std::string ReasonIn(std::string_view what) {
  constexpr size_t kLongestReason = 240;
  what.remove_prefix(what.find(' ') + 1);
  const size_t echo = what.find("; last read: '");
  std::string reason(what.substr(0, std::min(echo, kLongestReason)));
  const size_t expected = what.rfind("'; expected ");
  if (echo != what.npos && expected != what.npos) {
    // The bytes may hold those words too, but the library's own are ASCII.
    const std::string_view rest = what.substr(expected + 1, kLongestReason);
    const auto is_printable = [](char c) { return c >= ' ' && c <= '~'; };
    if (std::ranges::all_of(rest, is_printable)) reason += rest;
  }
  return reason;
}

// The text around byte `place`, in quotes, with U+FFFD for what is not UTF-8.
std::string ExcerptAround(std::string_view text, size_t place) {
  constexpr size_t kReach = 20;
  text.remove_prefix(Shortened(text, place - std::min(place, kReach)).size());
  return nlohmann::json(std::string(Shortened(text, 2 * kReach)))
      .dump(-1, ' ', /*ensure_ascii=*/false,
            nlohmann::json::error_handler_t::replace);
}

// For what people and their text editors commonly do to JSON.
const char* AdviceFor(std::string_view reason, std::string_view text,
                      size_t place) {
  const std::string_view rest = text.substr(place);
  const std::string_view before = text.substr(0, place);
  const size_t last = before.find_last_not_of(" \t\r\n");
  if ((rest[0] == '}' || rest[0] == ']') && last != before.npos &&
      before[last] == ',') {
    return "; remove the comma before the closing bracket";
  }
  if (rest.starts_with("//") || rest.starts_with("/*")) {
    return "; JSON has no comments";
  }
  if (reason.find("ill-formed UTF-8") != reason.npos) {
    return "; save the file as UTF-8";
  }
  for (const char* quote : {"\u2018", "\u2019", "\u201C", "\u201D", "\u201E"}) {
    if (rest.starts_with(quote)) return "; use straight quotes, not curly ones";
  }
  return rest.starts_with("\u00A0") ? "; that is a no-break space" : "";
}

}  // namespace

std::string DescribeJsonError(std::string_view what, std::string_view text,
                              size_t bytes_read) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return "the text is UTF-16; save it as UTF-8";
  }
  if (text.empty()) return "not valid JSON: the text is empty";
  std::string message = "not valid JSON: " + ReasonIn(what);
  if (bytes_read == 0 || bytes_read > text.size()) return message;
  const size_t place = bytes_read - 1;
  return message + ", near " + ExcerptAround(text, place) +
         AdviceFor(message, text, place);
}

}  // namespace physd::gltf
