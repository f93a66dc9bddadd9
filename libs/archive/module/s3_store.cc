#include "archive/module/s3_store.h"

#include <arrow/buffer.h>
#include <arrow/filesystem/s3fs.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "archive/layout.h"

namespace oncelog::archive {
namespace {

// Together well below the time after which a task counts as hung.
constexpr double kConnectSeconds = 5;
constexpr double kStalledSeconds = 15;
constexpr int kAttempts = 3;
constexpr std::chrono::minutes kLease{10};

absl::Status FromArrow(const arrow::Status& status) {
  return status.ok() ? absl::OkStatus() : absl::UnavailableError(absl::StrCat("S3: ", status.message()));
}

template <class T>
absl::StatusOr<T> FromArrow(arrow::Result<T> result) {
  RETURN_IF_ERROR(FromArrow(result.status()));
  return result.MoveValueUnsafe();
}

class S3Store final : public Store {
 public:
  S3Store(std::shared_ptr<arrow::fs::S3FileSystem> s3, std::string_view root)
      : s3_(std::move(s3)), root_(absl::StrCat(root, "/")), location_(absl::StrCat(config::kS3Scheme, root_)) {}
  S3Store(const S3Store&) = delete;
  S3Store& operator=(const S3Store&) = delete;
  ~S3Store() override {
    if (!lease_.empty()) Remove(lease_).IgnoreError();
  }

  const std::string& location() const override { return location_; }

  absl::Status Put(const std::string& name, std::string_view bytes) override {
    ASSIGN_OR_RETURN(const auto stream, FromArrow(s3_->OpenOutputStream(root_ + name)));
    arrow::Status status = stream->Write(bytes);
    status &= status.ok() ? stream->Close() : stream->Abort();
    return FromArrow(status);
  }

  absl::Status Replace(const std::string& name, std::string_view bytes, const std::string& /*drafts*/) override {
    return Put(name, bytes);
  }

  absl::Status Move(const std::string& from, const std::string& to) override {
    absl::Status target = Find(to).status();
    if (target.ok()) return absl::AlreadyExistsError(absl::StrCat(location_, to, " exists"));
    if (!absl::IsNotFound(target)) return target;
    absl::Status moved = FromArrow(s3_->Move(root_ + from, root_ + to));
    if (!moved.ok()) RETURN_IF_ERROR(Find(from).status());
    return moved;
  }

  absl::Status Sync() override { return absl::OkStatus(); }

  absl::StatusOr<std::string> Get(const std::string& name, std::size_t last_bytes) override {
    ASSIGN_OR_RETURN(const arrow::fs::FileInfo info, Find(name));
    ASSIGN_OR_RETURN(const auto file, FromArrow(s3_->OpenInputFile(info)));
    const auto count = static_cast<std::int64_t>(std::min<std::size_t>(info.size(), last_bytes));
    ASSIGN_OR_RETURN(const auto bytes, FromArrow(file->ReadAt(info.size() - count, count)));
    return bytes->ToString();
  }

  absl::StatusOr<std::vector<std::string>> List(const std::string& folder) override {
    ASSIGN_OR_RETURN(const auto entries, Entries(folder));
    std::vector<std::string> names(entries.size());
    std::ranges::transform(entries, names.begin(), &arrow::fs::FileInfo::base_name);
    return names;
  }

  absl::Status Remove(const std::string& name) override { return UnlessGone(name, s3_->DeleteFile(root_ + name)); }

  absl::Status RemoveTree(const std::string& folder) override {
    return UnlessGone(folder, s3_->DeleteDir(root_ + folder));
  }

  // Of two that each write a lease and then look, at least one sees the other's. All times are the server's.
  absl::Status Lock() override {
    const std::string leases = kOwnFolder + "/leases";
    if (lease_.empty()) lease_ = absl::StrCat(leases, "/", absl::Hex(RandomId()));
    RETURN_IF_ERROR(Put(lease_, "\n"));
    ASSIGN_OR_RETURN(const arrow::fs::FileInfo own, Find(lease_));
    ASSIGN_OR_RETURN(const auto all, Entries(leases));
    const auto is_rival = [&](const arrow::fs::FileInfo& other) {
      return other.base_name() != own.base_name() && other.mtime() + kLease > own.mtime();
    };
    if (std::ranges::none_of(all, is_rival)) return absl::OkStatus();
    return absl::FailedPreconditionError(absl::StrCat(
        "another process is writing to ", location_, ", or was killed there in the last ", kLease.count(), " minutes"));
  }

 private:
  absl::StatusOr<arrow::fs::FileInfo> Find(const std::string& name) {
    ASSIGN_OR_RETURN(arrow::fs::FileInfo info, FromArrow(s3_->GetFileInfo(root_ + name)));
    if (info.type() != arrow::fs::FileType::NotFound) return info;
    return absl::NotFoundError(absl::StrCat("there is no ", location_, name));
  }

  absl::StatusOr<std::vector<arrow::fs::FileInfo>> Entries(const std::string& folder) {
    arrow::fs::FileSelector selector;
    selector.base_dir = absl::StripSuffix(root_ + folder, "/");
    selector.allow_not_found = true;
    return FromArrow(s3_->GetFileInfo(selector));
  }

  absl::Status UnlessGone(const std::string& name, const arrow::Status& removal) {
    return removal.ok() || absl::IsNotFound(Find(name).status()) ? absl::OkStatus() : FromArrow(removal);
  }

  const std::shared_ptr<arrow::fs::S3FileSystem> s3_;
  const std::string root_;
  const std::string location_;
  std::string lease_;
};

// The libraries' own default is a path of the machine that built them.
std::string SystemAuthorities() {
  constexpr auto kOnRedHat = "/etc/pki/tls/certs/ca-bundle.crt";
  std::error_code ignored;
  return std::filesystem::exists(kOnRedHat, ignored) ? kOnRedHat : "/etc/ssl/certs/ca-certificates.crt";
}

arrow::fs::S3Options OptionsOf(const config::S3& settings) {
  using arrow::fs::S3Options;
  S3Options options = settings.access_key.empty() ? S3Options::Defaults()
                                                  : S3Options::FromAccessKey(settings.access_key, settings.secret_key);
  options.region = settings.region;
  if (!settings.endpoint.empty()) {
    options.scheme = settings.endpoint.substr(0, settings.endpoint.find(':'));
    options.endpoint_override = absl::StripSuffix(settings.endpoint, "/");
    if (options.region.empty()) options.region = "us-east-1";
  }
  options.tls_ca_file_path = settings.ca_file.empty() ? SystemAuthorities() : settings.ca_file;
  options.connect_timeout = kConnectSeconds;
  options.request_timeout = kStalledSeconds;
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsStandardRetryStrategy(kAttempts);
  options.background_writes = false;
  options.allow_delayed_open = true;  // A small file then takes one request.
  return options;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenS3Store(std::string_view bucket_and_prefix, const config::S3& settings) {
  static const arrow::Status started =
      arrow::fs::InitializeS3({.log_level = arrow::fs::S3LogLevel::Off, .install_sigpipe_handler = true});
  RETURN_IF_ERROR(FromArrow(started));
  auto s3 = FromArrow(arrow::fs::S3FileSystem::Make(OptionsOf(settings)));
  // Registered after the first client, so that it runs before the SDK's static objects go.
  static std::once_flag registered;
  std::call_once(registered, [] { std::atexit([] { std::ignore = arrow::fs::FinalizeS3(); }); });
  RETURN_IF_ERROR(s3.status());
  return std::make_unique<S3Store>(*std::move(s3), absl::StripSuffix(bucket_and_prefix, "/"));
}

}  // namespace oncelog::archive
