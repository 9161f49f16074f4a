#include "server/access/tls.h"

#include <memory>

#include "openssl/pem.h"
#include "openssl/x509.h"

namespace physd::access {

namespace {

// With an empty passphrase, so that it does not ask the terminal for one.
template <typename Object>
auto ReadPem(const std::string& text,
             Object* (*read)(BIO*, Object**, pem_password_cb*, void*),
             void (*free)(Object*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  return std::unique_ptr<Object, void (*)(Object*)>(
      read(source.get(), nullptr, nullptr, const_cast<char*>("")), free);
}

}  // namespace

absl::Status Tls::Check() const {
  if (certificate.empty()) return absl::OkStatus();
  const auto own = ReadPem(certificate, PEM_read_bio_X509, X509_free);
  const auto secret = ReadPem(key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (own == nullptr)
    return absl::InvalidArgumentError("--tls-cert: holds no PEM certificate");
  if (secret == nullptr)
    return absl::InvalidArgumentError(
        "--tls-key: holds no PEM key without a passphrase");
  if (X509_check_private_key(own.get(), secret.get()) != 1)
    return absl::InvalidArgumentError(
        "--tls-key: is not the key of --tls-cert");
  if (!client_authority.empty() &&
      ReadPem(client_authority, PEM_read_bio_X509, X509_free) == nullptr)
    return absl::InvalidArgumentError(
        "--tls-client-ca: holds no PEM certificate");
  return absl::OkStatus();
}

}  // namespace physd::access
