#ifndef PHYSD_SERVER_PROGRAM_ACCESS_FILES_H_
#define PHYSD_SERVER_PROGRAM_ACCESS_FILES_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/transport/access/tls.h"
#include "server/transport/access/tokens.h"

namespace physd::program {

// Files that belong together, as a certificate and its key do. It compares
// their contents, so it sees any way of replacing them, such as Kubernetes'
// swap of a symbolic link.
class WatchedFiles {
 public:
  struct File {
    const char* flag;
    // If it is empty, so is the text.
    std::string path;
    // The text of a pipe, which can be read only once.
    std::optional<std::string> kept;
  };
  using Texts = absl::StatusOr<std::vector<std::string>>;

  Texts Start(std::vector<File> files);
  // Gives each change once, when two calls in a row have seen the same, so that
  // a file is not taken while it is being written.
  std::optional<Texts> Poll();

 private:
  Texts Read() const;

  std::vector<File> files_;
  Texts seen_;
  Texts given_;
};

// As they were typed.
struct AccessFlags {
  std::string token;
  std::string token_file;
  std::string certificate;
  std::string key;
  std::string client_authority;
};

// The daemon's tokens and certificates, as their files last validly had them.
class AccessFiles {
 public:
  absl::Status Load(const AccessFlags& flags);

  // Each gives nothing if its files have not changed. After an error, what was
  // loaded before stays.
  std::optional<absl::Status> ReloadTokens();
  std::optional<absl::Status> ReloadTls();

  const access::Tokens& tokens() const { return tokens_; }
  const access::Tls& tls() const { return tls_; }

 private:
  absl::Status TakeTokens(const WatchedFiles::Texts& texts);
  absl::Status TakeTls(const WatchedFiles::Texts& texts);

  std::string flag_token_;
  WatchedFiles token_file_;
  std::string token_text_;
  access::Tokens tokens_;
  WatchedFiles tls_files_;
  access::Tls tls_;
};

}  // namespace physd::program

#endif  // PHYSD_SERVER_PROGRAM_ACCESS_FILES_H_
