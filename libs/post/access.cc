#include "post/access.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "config/address.h"

namespace oncelog::post {

absl::StatusOr<Poster::Options> ToAccess(const config::Config& config, std::string_view url, std::string ca_file) {
  Poster::Options to = {
      .url = std::string(absl::StripSuffix(url, "/")), .ca_file = std::move(ca_file), .direct = url.empty()};
  if (to.direct) {
    const bool plain = !config.access.http.empty();
    const auto address = config::Address::Parse(plain ? config.access.http : config.access.https);
    if (!address.ok()) return absl::FailedPreconditionError("access has no HTTP or HTTPS listener here; give --url");
    to.url = absl::StrCat(plain ? "http://" : "https://", address->Dialable());
    if (to.ca_file.empty()) to.ca_file = config.access.tls.certificate;
  }
  to.url += "/v1/batch";
  return to;
}

}  // namespace oncelog::post
