#include "server/program/access_files.h"

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "server/base/files.h"

namespace physd::program {

namespace {

// A file that is named must not be empty, or its check would be off.
absl::StatusOr<std::string> ReadIfNamed(const WatchedFiles::File& file) {
  if (file.kept || file.path.empty()) return file.kept.value_or("");
  absl::StatusOr<std::string> text = server::ReadWholeFile(file.path);
  if (text.ok()) text = std::string(absl::StripPrefix(*text, "\xEF\xBB\xBF"));
  if (text.ok() && text->empty()) text = absl::InvalidArgumentError("is empty");
  PHYSD_RETURN_IF_ERROR(server::AtField(
      absl::StrCat(file.flag, ": ", server::Quote(file.path)), text.status()));
  return text;
}

// A line that has lost the end of its prefix would reach more worlds.
bool StopsWithinALine(const std::string& text, const std::string& earlier) {
  return text.size() < earlier.size() && earlier.starts_with(text) &&
         !text.ends_with('\n') && earlier[text.size()] != '\n' &&
         earlier[text.size()] != '\r';
}

}  // namespace

WatchedFiles::Texts WatchedFiles::Start(std::vector<File> files) {
  files_ = std::move(files);
  seen_ = given_ = Read();
  for (size_t i = 0; given_.ok() && i < files_.size(); ++i) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(files_[i].path, error))
      files_[i].kept = (*given_)[i];
  }
  return given_;
}

std::optional<WatchedFiles::Texts> WatchedFiles::Poll() {
  const Texts earlier = std::exchange(seen_, Read());
  if (seen_ != earlier || seen_ == given_) return std::nullopt;
  given_ = seen_;
  return std::make_optional(given_);
}

WatchedFiles::Texts WatchedFiles::Read() const {
  std::vector<std::string> texts;
  for (const File& file : files_) {
    absl::StatusOr<std::string> text = ReadIfNamed(file);
    if (!text.ok()) return text.status();
    texts.push_back(*std::move(text));
  }
  return texts;
}

absl::Status AccessFiles::Load(const AccessFlags& flags) {
  if (flags.certificate.empty() != flags.key.empty() ||
      (flags.key.empty() && !flags.client_authority.empty()))
    return absl::InvalidArgumentError(
        "TLS needs both --tls-cert and --tls-key");
  PHYSD_RETURN_IF_ERROR(
      TakeTls(tls_files_.Start({{"--tls-cert", flags.certificate},
                                {"--tls-key", flags.key},
                                {"--tls-client-ca", flags.client_authority}})));
  flag_token_ = flags.token;
  return TakeTokens(token_file_.Start({{"--token-file", flags.token_file}}));
}

std::optional<absl::Status> AccessFiles::ReloadTokens() {
  const std::optional<WatchedFiles::Texts> texts = token_file_.Poll();
  return texts ? std::optional(TakeTokens(*texts)) : std::nullopt;
}

std::optional<absl::Status> AccessFiles::ReloadTls() {
  const std::optional<WatchedFiles::Texts> texts = tls_files_.Poll();
  return texts ? std::optional(TakeTls(*texts)) : std::nullopt;
}

absl::Status AccessFiles::TakeTokens(const WatchedFiles::Texts& texts) {
  if (!texts.ok()) return texts.status();
  const std::string& text = texts->front();
  if (StopsWithinALine(text, token_text_))
    return absl::InvalidArgumentError(
        "--token-file: seems half written; if it is whole, end its last line");
  access::Tokens tokens;
  if (!text.empty())
    PHYSD_RETURN_IF_ERROR(
        server::AtField("--token-file", tokens.AddFile(text)));
  if (!flag_token_.empty())
    PHYSD_RETURN_IF_ERROR(server::AtField(
        "--token", tokens.Add(absl::StripAsciiWhitespace(flag_token_), {})));
  tokens_.ReplaceWith(tokens);
  token_text_ = text;
  return absl::OkStatus();
}

absl::Status AccessFiles::TakeTls(const WatchedFiles::Texts& texts) {
  if (!texts.ok()) return texts.status();
  const access::Tls tls = {(*texts)[0], (*texts)[1], (*texts)[2]};
  PHYSD_RETURN_IF_ERROR(tls.Check());
  tls_ = tls;
  return absl::OkStatus();
}

}  // namespace physd::program
