#include "server/transport/access/tokens.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "openssl/sha.h"

namespace physd::access {

Tokens::Digest Tokens::DigestOf(absl::string_view token) {
  Digest digest;
  SHA256(reinterpret_cast<const unsigned char*>(token.data()), token.size(),
         digest.data());
  return digest;
}

bool Tokens::empty() const {
  const std::lock_guard lock(mutex_);
  return grants_.empty();
}

absl::Status Tokens::Add(absl::string_view token, const server::Grant& grant) {
  constexpr size_t kLongestToken = 1024;
  if (token.empty() || token.size() > kLongestToken ||
      !std::ranges::all_of(token, absl::ascii_isgraph)) {
    return absl::InvalidArgumentError(
        absl::StrCat("a token must be 1 to ", kLongestToken,
                     " ASCII characters, with no spaces"));
  }
  const std::lock_guard lock(mutex_);
  ++version_;
  if (grants_.emplace(DigestOf(token), grant).second) return absl::OkStatus();
  return absl::InvalidArgumentError("the token is given twice");
}

absl::Status Tokens::AddLine(absl::string_view line) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
  if (words.empty() || words[0].front() == '#') return absl::OkStatus();
  const std::string access =
      absl::AsciiStrToLower(words.size() > 1 ? words[1] : "");
  const bool reads_more =
      words.size() == 5 && absl::EqualsIgnoreCase(words[3], "read");
  if ((words.size() > 3 && !reads_more) ||
      (access != "read" && access != "write"))
    return absl::InvalidArgumentError(
        "must be a token, then read or write, then optionally a prefix, and "
        "then optionally read and another prefix");
  server::Grant grant = {access == "write",
                         std::string(words.size() > 2 ? words[2] : "")};
  if (reads_more) grant.read_prefix = std::string(words[4]);
  return Add(words[0], grant);
}

absl::Status Tokens::AddFile(absl::string_view text) {
  const uint64_t before = version_;
  int number = 0;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n'))
    PHYSD_RETURN_IF_ERROR(
        server::AtField(absl::StrCat("line ", ++number), AddLine(line)));
  // Or it would let everyone in.
  return version_ > before ? absl::OkStatus()
                           : absl::InvalidArgumentError("holds no token");
}

void Tokens::ReplaceWith(const Tokens& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  grants_ = other.grants_;
  ++version_;
}

absl::StatusOr<server::Grant> Tokens::Check(
    absl::string_view authorization) const {
  constexpr absl::string_view kScheme = "Bearer ";
  if (empty()) return server::Grant();
  if (!absl::StartsWithIgnoreCase(authorization, kScheme))
    return absl::UnauthenticatedError("the daemon needs a token");
  const Digest digest = DigestOf(authorization.substr(kScheme.size()));
  const std::lock_guard lock(mutex_);
  const auto entry = grants_.find(digest);
  if (entry != grants_.end()) return entry->second;
  return absl::UnauthenticatedError("the daemon does not know this token");
}

}  // namespace physd::access
