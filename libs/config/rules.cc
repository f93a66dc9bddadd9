#include "config/rules.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/file_system.h"
#include "condition/condition.h"
#include "event/entry.h"

namespace oncelog::config {
namespace {

absl::Status Expect(bool met, std::string_view allowed) {
  return met ? absl::OkStatus() : absl::InvalidArgumentError(allowed);
}

bool HasLength(std::string_view text, std::size_t max) { return !text.empty() && text.size() <= max; }

bool IsAlphanumericOr(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [others](char c) { return absl::ascii_isalnum(c) || others.contains(c); });
}

bool IsOneLine(std::string_view text) { return std::ranges::none_of(text, absl::ascii_iscntrl); }
bool IsVisibleAscii(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isgraph); }

}  // namespace

absl::Status CheckFlowName(std::string_view text) {
  RETURN_IF_ERROR(Expect(text != "fanout", "another name: `admin skip fanout` means the service"));
  return Expect(HasLength(text, 63) && absl::ascii_isalnum(text.front()) && IsAlphanumericOr(text, "-_") &&
                    std::ranges::none_of(text, absl::ascii_isupper),
                "1 to 63 lower-case letters, digits, - and _, starting with a letter or digit");
}

absl::Status CheckSourceName(std::string_view text) {
  RETURN_IF_ERROR(Expect(!text.starts_with('_'), "a name that does not start with _, which is reserved"));
  return Expect(HasLength(text, 128) && IsOneLine(text), "a name of 1 to 128 bytes, on one line");
}

absl::Status CheckEventPattern(std::string_view text) {
  return Expect(HasLength(text, event::kFieldBytesMax),
                absl::StrCat("an event name of 1 to ", event::kFieldBytesMax, " bytes"));
}

absl::Status CheckPinnedName(std::string_view text) {
  RETURN_IF_ERROR(CheckEventPattern(text));
  return Expect(!text.contains('*'), "a whole event name, not a pattern");
}

absl::Status CheckCondition(std::string_view text) {
  return While("a condition", condition::Condition::Parse(text).status());
}

absl::Status CheckWriteKey(std::string_view text) {
  RETURN_IF_ERROR(Expect(!text.starts_with(event::kVerifyKeyPrefix),
                         absl::StrCat("a key that does not start with the reserved ", event::kVerifyKeyPrefix)));
  // Basic authentication ends the key at a colon; a comma is a list without its brackets.
  return Expect(HasLength(text, 256) && IsVisibleAscii(text) && !text.contains(':') && !text.contains(','),
                "1 to 256 visible ASCII characters without a colon or comma; put several keys in [ ]");
}

absl::Status CheckToken(std::string_view text) {
  return Expect(text.size() <= 4 * kKiB && IsVisibleAscii(text),
                "up to 4096 visible ASCII characters, without a space or line end");
}

absl::Status CheckTopicPrefix(std::string_view text) {
  return Expect(HasLength(text, 128) && absl::ascii_isalnum(text.front()) && IsAlphanumericOr(text, ".-_"),
                "1 to 128 letters, digits, dots, - and _, starting with a letter or digit");
}

absl::Status CheckPublicHost(std::string_view text) {
  return Expect(IsAlphanumericOr(text, ".-_:[]/") && !text.contains("//") && !text.ends_with('/'),
                "a host such as events.example.com, without https:// or a final slash");
}

absl::Status CheckPath(std::string_view text) {
  RETURN_IF_ERROR(Expect(!text.starts_with("~/"), "a path without ~, which only a shell expands; write ${HOME}"));
  // A key pasted in place of its path would otherwise show up in the error about the missing file.
  return Expect(!text.empty() && IsOneLine(text) && !text.contains("-----BEGIN"), "a path");
}

absl::Status CheckTlsFiles(const Tls& tls) {
  RETURN_IF_ERROR(FileSystem::Real().Open(tls.certificate).status());
  RETURN_IF_ERROR(FileSystem::Real().Open(tls.key).status());
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  // Without this, OpenSSL would ask for a passphrase at the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  std::string problem;
  if (SSL_CTX_use_certificate_chain_file(context.get(), tls.certificate.c_str()) != 1) {
    problem = absl::StrCat(tls.certificate, " is not a usable PEM certificate");
  } else if (SSL_CTX_use_PrivateKey_file(context.get(), tls.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
             SSL_CTX_check_private_key(context.get()) != 1) {
    problem = absl::StrCat(tls.key, " is not the unencrypted PEM key of ", tls.certificate);
  }
  ERR_clear_error();
  return Expect(problem.empty(), problem);
}

absl::Status CheckAuthorityFile(const std::string& path) {
  RETURN_IF_ERROR(FileSystem::Real().Open(path).status());
  const std::unique_ptr<X509_STORE, decltype(&X509_STORE_free)> store(X509_STORE_new(), X509_STORE_free);
  const bool loaded = X509_STORE_load_file(store.get(), path.c_str()) == 1;
  ERR_clear_error();
  return Expect(loaded, absl::StrCat(path, " is not a usable PEM certificate"));
}

}  // namespace oncelog::config
