// For tests that link OpenSSL.
#pragma once

#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

#include "config/config.h"
#include "support/checks.h"
#include "support/temp_folder.h"

namespace oncelog::testing {

// A self-signed certificate for `localhost`, and its key, in files that go away with this object.
class Certificate {
 public:
  Certificate() {
    const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen("P-256"), &EVP_PKEY_free);
    const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), &X509_free);
    X509_NAME* name = X509_get_subject_name(certificate.get());
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("localhost"), -1, -1,
                               0);
    X509_set_issuer_name(certificate.get(), name);
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
    X509_set_pubkey(certificate.get(), key.get());
    REQUIRE(X509_sign(certificate.get(), key.get(), EVP_sha256()) > 0);
    REQUIRE(PEM_write_bio_X509(Create(tls_.certificate).get(), certificate.get()) == 1);
    REQUIRE(PEM_write_bio_PrivateKey(Create(tls_.key).get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1);
  }

  const config::Tls& tls() const { return tls_; }

 private:
  static std::unique_ptr<BIO, decltype(&BIO_free)> Create(const std::string& path) {
    return {BIO_new_file(path.c_str(), "w"), &BIO_free};
  }

  TempFolder folder_;
  config::Tls tls_{.certificate = folder_.path() / "certificate.pem", .key = folder_.path() / "key.pem"};
};

}  // namespace oncelog::testing
