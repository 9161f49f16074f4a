#ifndef PHYSD_SERVER_ACCESS_TOKENS_H_
#define PHYSD_SERVER_ACCESS_TOKENS_H_

#include <array>
#include <map>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/access/grant.h"

namespace physd::access {

// The bearer tokens that the daemon accepts. No error repeats one.
class Tokens {
 public:
  bool empty() const { return grants_.empty(); }

  absl::Status Add(absl::string_view token, const Grant& grant);
  // Each line is `TOKEN read|write [PREFIX]`, a # comment, or blank.
  absl::Status AddFile(absl::string_view text);

  // Takes the value of an authorization header. With no tokens, anyone may do
  // anything. The grant lives as long as this does.
  absl::StatusOr<const Grant*> Check(absl::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest DigestOf(absl::string_view token);
  absl::Status AddLine(absl::string_view line);

  // By SHA-256, so that the time of a search tells nothing about a token.
  std::map<Digest, Grant> grants_;
  Grant all_;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_ACCESS_TOKENS_H_
