#include "storage/graph/protocol.h"

#include <array>

#include "core/env/record.h"

namespace faultline::graph {
namespace {

constexpr size_t kBytesPerItem = 16;

// Adds up the parts of one call.
class Validator {
 public:
  void operator()(const WriteCall& write) {
    Require(!write.mutations.empty());
    for (const Mutation& mutation : write.mutations) Add(mutation);
  }

  void operator()(const GetCall& get) {
    Require(!get.keys.empty());
    for (const Key& key : get.keys) {
      Require(key.code != kEveryOwner);
      Add(key, "");
    }
  }

  void operator()(const ScanCall& scan) {
    const Selection& wanted = scan.selection;
    Require(scan.max_rows > 0 && wanted.graph != kReservedGraph && !wanted.codes.empty());
    AddName(wanted.prefix);
    if (wanted.low) AddName(wanted.low->name);
    if (wanted.high) AddName(wanted.high->name);
    if (scan.after) Add(*scan.after, "");
  }

  Outcome outcome() const {
    if (!valid_) return Outcome::kInvalid;
    return oversized_ || bytes_ > kMaxCallBytes ? Outcome::kTooLarge : Outcome::kOk;
  }

 private:
  void Require(bool condition) { valid_ &= condition; }

  void AddName(std::string_view name) {
    oversized_ |= name.size() > kMaxKeyBytes;
    bytes_ += kBytesPerItem + name.size();
  }

  void Add(const Key& key, std::string_view value) {
    Require(key.graph != kReservedGraph);
    AddName(key.name);
    oversized_ |= value.size() > kMaxValueBytes;
    bytes_ += value.size();
  }

  void Add(const Mutation& mutation) {
    const Action action = mutation.action;
    Require(mutation.key.code != kEveryOwner || action >= Action::kDeletePrefix);
    Require(action != Action::kAdd || DecodeCount(mutation.value).has_value());
    if (HoldsElements(mutation.key.table)) {
      Require(action != Action::kAdd && action != Action::kAppend);
      Require(action != Action::kPut || Element::Decode(mutation.value).has_value());
    }
    Add(mutation.key, mutation.value);
  }

  bool valid_ = true;
  bool oversized_ = false;
  size_t bytes_ = 0;
};

}  // namespace

std::vector<Mutation> ClearTable(GraphId graph, Table table) {
  return {{Action::kDeletePrefix, {table, graph, kEveryOwner}}};
}

std::vector<Mutation> ClearGraph(GraphId graph) {
  std::vector<Mutation> batch(kTableNames.size());
  for (size_t table = 0; table < batch.size(); ++table) {
    batch[table] = ClearTable(graph, static_cast<Table>(table)).front();
  }
  return batch;
}

std::string EncodeCount(uint64_t count) {
  Writer writer;
  writer.Put(count);
  return std::string(writer.bytes());
}

std::optional<uint64_t> DecodeCount(std::string_view value) {
  Reader reader(value);
  uint64_t count = 0;
  if (!reader.Get(count) || !reader.Finished()) return std::nullopt;
  return count;
}

bool Selection::Admits(const Row& row) const {
  const std::string& name = row.key.name;
  return row.key.table == table && row.key.graph == graph && codes.Contains(row.key.code) &&
         name.starts_with(prefix) &&
         (!low || (low->inclusive ? name >= low->name : name > low->name)) &&
         (!high || (high->inclusive ? name <= high->name : name < high->name)) &&
         !IsExpired(table, row.value, live_at);
}

std::string_view NameOf(Outcome outcome) {
  constexpr std::array kOutcomeNames = {"OK",
                                        "NOT_EXIST",
                                        "MISMATCH",
                                        "EXCESS",
                                        "INVALID",
                                        "TOO_LARGE",
                                        "SESSION_EXPIRED",
                                        "INTERRUPTED",
                                        "NOT_LEADER",
                                        "WAIT_LEADER_TIMEOUT",
                                        "NOT_LOCAL",
                                        "BUSY",
                                        "NEEDS_COUNT",
                                        "UNKNOWN"};
  return kOutcomeNames.at(static_cast<size_t>(outcome));
}

Outcome Validate(const Call& call) {
  Validator validator;
  std::visit(validator, call);
  return validator.outcome();
}

std::string Encode(const Request& request) { return EncodeRecord(kWireVersion, request); }
std::string Encode(const Reply& reply) { return EncodeRecord(kWireVersion, reply); }

std::optional<Request> DecodeRequest(std::string_view bytes) {
  return DecodeRecord<Request>(kWireVersion, bytes);
}

std::optional<Reply> DecodeReply(std::string_view bytes) {
  return DecodeRecord<Reply>(kWireVersion, bytes);
}

}  // namespace faultline::graph
