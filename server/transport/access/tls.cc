#include "server/transport/access/tls.h"

#include <memory>
#include <vector>

#include "absl/strings/str_cat.h"
#include "openssl/err.h"
#include "openssl/pem.h"
#include "openssl/ssl.h"
#include "openssl/x509.h"

namespace physd::access {

namespace {

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

// With an empty passphrase, so that OpenSSL does not ask the terminal for one.
char* NoPassphrase() { return const_cast<char*>(""); }

Owned<BIO> SourceOf(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())),
          BIO_free_all};
}

// None if any is damaged or cut short, as in a file that is being written.
std::vector<Owned<X509>> ReadCertificates(const std::string& text) {
  const Owned<BIO> source = SourceOf(text);
  std::vector<Owned<X509>> certificates;
  while (X509* next =
             PEM_read_bio_X509(source.get(), nullptr, nullptr, NoPassphrase()))
    certificates.emplace_back(next, X509_free);
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    certificates.clear();
  ERR_clear_error();
  return certificates;
}

// OpenSSL does not serve a key or a signature that it holds to be too weak.
absl::Status CheckStrength(const std::vector<Owned<X509>>& chain) {
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  bool usable = SSL_CTX_use_certificate(context.get(), chain[0].get()) == 1;
  for (size_t i = 1; usable && i < chain.size(); ++i)
    usable = SSL_CTX_add1_chain_cert(context.get(), chain[i].get()) == 1;
  if (usable) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(
      "--tls-cert: cannot be served: ",
      absl::NullSafeStringView(ERR_reason_error_string(ERR_get_error()))));
}

}  // namespace

absl::Status Tls::Check() const {
  if (certificate.empty()) return absl::OkStatus();
  const std::vector<Owned<X509>> chain = ReadCertificates(certificate);
  if (chain.empty())
    return absl::InvalidArgumentError(
        "--tls-cert: holds no PEM certificate, or a damaged one");
  const Owned<EVP_PKEY> secret(
      PEM_read_bio_PrivateKey(SourceOf(key).get(), nullptr, nullptr,
                              NoPassphrase()),
      EVP_PKEY_free);
  if (secret == nullptr)
    return absl::InvalidArgumentError(
        "--tls-key: holds no PEM key without a passphrase");
  if (X509_check_private_key(chain[0].get(), secret.get()) != 1)
    return absl::InvalidArgumentError(
        "--tls-key: is not the key of --tls-cert");
  if (!client_authority.empty() && ReadCertificates(client_authority).empty())
    return absl::InvalidArgumentError(
        "--tls-client-ca: holds no PEM certificate, or a damaged one");
  ERR_clear_error();
  return CheckStrength(chain);
}

}  // namespace physd::access
