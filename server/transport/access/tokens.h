#ifndef PHYSD_SERVER_TRANSPORT_ACCESS_TOKENS_H_
#define PHYSD_SERVER_TRANSPORT_ACCESS_TOKENS_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/service/grant.h"

namespace physd::access {

// The bearer tokens that the daemon accepts. No error repeats one. Thread-safe.
class Tokens {
 public:
  bool empty() const;
  // Rises whenever Check may give another answer. It is never 0.
  uint64_t version() const { return version_; }

  absl::Status Add(absl::string_view token, const server::Grant& grant);
  // Each line is `TOKEN read|write [PREFIX]`, a # comment, or blank.
  absl::Status AddFile(absl::string_view text);
  // Accepts the tokens of `other` from now on, and no others.
  void ReplaceWith(const Tokens& other);

  // Takes the value of an authorization header. With no tokens, anyone may do
  // anything.
  absl::StatusOr<server::Grant> Check(absl::string_view authorization) const;

 private:
  using Digest = std::array<unsigned char, 32>;

  static Digest DigestOf(absl::string_view token);
  absl::Status AddLine(absl::string_view line);

  mutable std::mutex mutex_;
  // By SHA-256, so that the time of a search tells nothing about a token.
  std::map<Digest, server::Grant> grants_;
  std::atomic<uint64_t> version_ = 1;
};

}  // namespace physd::access

#endif  // PHYSD_SERVER_TRANSPORT_ACCESS_TOKENS_H_
