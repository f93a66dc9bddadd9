#include "stream/embedded_state.h"

#include "absl/strings/str_cat.h"

namespace oncelog::stream::embedded {
namespace {

constexpr std::string_view kFormatKey = "format";
constexpr std::string_view kFormat = "1";
constexpr std::string_view kUptimeKey = "uptime";
constexpr std::string_view kStreamPrefix = "stream/";
constexpr std::string_view kUnreadPrefix = "unread/";

struct StoredSpec {
  std::uint16_t partitions;
  Keep keep;
  std::uint8_t compress;
};

struct StoredPosition {
  Offset next;
  std::int32_t index;
  std::uint32_t stream_bytes;
};

// Keys are big-endian so that they sort as numbers do. A stream's keys follow its own, as its name holds no NUL.
std::string PartitionKey(const Partition& partition) {
  return absl::StrCat(partition.stream, std::string_view("\0", 1), BytesOf(std::byteswap(partition.index)));
}

std::string ChunkKey(const Partition& partition, std::int64_t number) {
  return absl::StrCat(PartitionKey(partition), BytesOf(std::byteswap(number)));
}

Table TableOf(const PartitionState& partition) {
  return partition.spec.keep == Keep::kUntilTrimmed ? Table::kTrimmedChunks : Table::kTimedChunks;
}

bool LoadStreamRow(State& state, std::string_view key, std::string_view value) {
  const std::size_t name_end = key.find('\0');
  const std::string name(key.substr(0, name_end));
  if (name_end == std::string_view::npos) {
    StoredSpec stored{};
    if (!TakeFixed(value, stored)) return false;
    state.AddStream(
        {.name = name, .partitions = stored.partitions, .keep = stored.keep, .compress = stored.compress != 0});
    return true;
  }
  key.remove_prefix(name_end + 1);
  int index = 0;
  if (!TakeFixed(key, index)) return false;
  const auto partition = state.Find({.stream = name, .index = std::byteswap(index)});
  if (!partition.ok()) return false;
  if (key.empty()) return TakeFixed(value, (*partition)->extent);
  std::int64_t number = 0;
  if (!TakeFixed(value, number)) return false;
  (*partition)->SetLatest(number, {.key = std::string(key.substr(1)), .value = std::string(value)});
  return true;
}

bool LoadUnreadRow(State& state, std::string_view writer, std::string_view value) {
  std::vector<Position>& positions = state.unread[std::string(writer)];
  while (!value.empty()) {
    StoredPosition stored{};
    std::string_view stream;
    if (!TakeFixed(value, stored) || !TakeBytes(value, stored.stream_bytes, stream)) return false;
    positions.push_back({.partition = {.stream = std::string(stream), .index = stored.index}, .next = stored.next});
  }
  return true;
}

absl::Status LoadRow(State& state, std::string_view key, std::string_view value) {
  if (key == kFormatKey && value != kFormat) {
    return absl::UnimplementedError(absl::StrCat("the embedded log has format ", value, ", from a newer oncelog"));
  }
  bool whole = true;
  if (key == kUptimeKey) whole = TakeFixed(value, state.uptime_at_open);
  if (key.starts_with(kStreamPrefix)) whole = LoadStreamRow(state, key.substr(kStreamPrefix.size()), value);
  if (key.starts_with(kUnreadPrefix)) whole = LoadUnreadRow(state, key.substr(kUnreadPrefix.size()), value);
  return whole ? absl::OkStatus() : absl::DataLossError("the embedded log's list of streams is damaged");
}

}  // namespace

void PartitionState::SetLatest(std::int64_t number, KeyedRecord record) {
  if (const auto old = number_of_key.extract(record.key)) latest.erase(old.mapped());
  number_of_key[record.key] = number;
  latest[number] = std::move(record);
}

absl::StatusOr<std::unique_ptr<State>> State::Load(EmbeddedOptions options) {
  auto state = std::make_unique<State>();
  ASSIGN_OR_RETURN(state->store, Store::Open(options.folder, options.read_only));
  state->opened_at = options.clock->Steady();
  state->options = std::move(options);
  RETURN_IF_ERROR(state->store->ScanMeta([&](auto key, auto value) { return LoadRow(*state, key, value); }));
  return state;
}

absl::StatusOr<std::shared_ptr<PartitionState>> State::Find(const Partition& partition) const {
  const auto found = partitions.find(partition);
  if (found != partitions.end()) return found->second;
  return absl::NotFoundError(absl::StrCat("there is no stream ", partition.stream, "/", partition.index));
}

void State::AddStream(const Spec& spec) {
  for (int index = 0; index < spec.partitions; ++index) {
    const Partition partition{.stream = spec.name, .index = index};
    std::shared_ptr<PartitionState>& state = partitions[partition];
    if (!state) state = std::make_shared<PartitionState>(partition, spec);
    state->spec.partitions = spec.partitions;
  }
}

absl::Status State::Write(std::vector<Change>& changes) const {
  if (options.read_only) return absl::PermissionDeniedError("the embedded log is open for reading only");
  changes.push_back({.key = std::string(kFormatKey), .value = std::string(kFormat)});
  changes.push_back({.key = std::string(kUptimeKey), .value = std::string(BytesOf(Uptime().count()))});
  const absl::Status status = store->Write(changes);
  return status.ok() ? status : absl::InternalError(status.message());
}

Change PutStream(const Spec& spec) {
  const StoredSpec stored{.partitions = static_cast<std::uint16_t>(spec.partitions),
                          .keep = spec.keep,
                          .compress = static_cast<std::uint8_t>(spec.compress)};
  return {.key = absl::StrCat(kStreamPrefix, spec.name), .value = std::string(BytesOf(stored))};
}

Change PutExtent(const Partition& partition, const Extent& extent) {
  return {.key = absl::StrCat(kStreamPrefix, PartitionKey(partition)), .value = std::string(BytesOf(extent))};
}

Change PutLatest(const Partition& partition, std::int64_t number, const KeyedRecord& record) {
  return {.kind = record.value.empty() ? Change::Kind::kDelete : Change::Kind::kPut,
          .key = absl::StrCat(kStreamPrefix, PartitionKey(partition), "/", record.key),
          .value = absl::StrCat(BytesOf(number), record.value)};
}

Change PutUnread(const std::string& writer, const std::vector<Position>& positions) {
  Change change{.key = absl::StrCat(kUnreadPrefix, writer)};
  for (const auto& [partition, next] : positions) {
    AppendFixed(change.value, StoredPosition{.next = next,
                                             .index = partition.index,
                                             .stream_bytes = static_cast<std::uint32_t>(partition.stream.size())});
    change.value += partition.stream;
  }
  if (positions.empty()) change.kind = Change::Kind::kDelete;
  return change;
}

Change PutChunk(const PartitionState& partition, std::int64_t number, std::string chunk) {
  return {.table = TableOf(partition), .key = ChunkKey(partition.partition, number), .value = std::move(chunk)};
}

Change DeleteChunks(const PartitionState& partition, std::int64_t from, std::int64_t to) {
  return {.kind = Change::Kind::kDeleteUpTo,
          .table = TableOf(partition),
          .key = ChunkKey(partition.partition, from),
          .value = ChunkKey(partition.partition, to)};
}

Change DeleteStreamMeta(const std::string& stream) {
  const std::string key = absl::StrCat(kStreamPrefix, stream);
  return {.kind = Change::Kind::kDeleteUpTo, .key = key, .value = key + '\1'};
}

absl::StatusOr<Bytes> GetChunk(Store& store, const PartitionState& partition, std::int64_t number) {
  return store.Get(TableOf(partition), ChunkKey(partition.partition, number));
}

}  // namespace oncelog::stream::embedded
