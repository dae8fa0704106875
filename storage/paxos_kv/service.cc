#include "storage/paxos_kv/service.h"

#include "core/env/instrumentation.h"
#include "core/env/recycle.h"

namespace faultline::paxos_kv {
namespace {

const Probe kVersionWasOut("paxos.version-out", "A put expected a version that had been replaced.");

// Every string is some user's key, so the version's row takes one that belongs to another entity.
std::string_view VersionRow(const Command& command) {
  static const entity::EntityId taken = Hash("#");
  return command.entity() == taken ? "$" : "#";
}

uint64_t VersionIn(const entity::Overlay& rows, std::string_view row) {
  uint64_t version = 0;
  return Reader(rows.Get(row).value_or("")).Get(version) ? version : 0;
}

}  // namespace

void Encode(const Command& command, Writer& out) {
  out.Put(command.function, command.key, command.value, command.expected);
  if (command.function == Function::kPutIfVersion) out.Put(command.version);
}

std::optional<Command> DecodeCommand(std::string_view bytes) {
  Command command;
  Reader in(bytes);
  if (!in.Get(command.function, command.key, command.value, command.expected) ||
      (command.function == Function::kPutIfVersion && !in.Get(command.version)) || !in.Finished() ||
      command.function > Function::kPutIfVersion || command.key.empty()) {
    return std::nullopt;
  }
  return command;
}

std::optional<Versioned> DecodeVersioned(std::string_view bytes) {
  Reader in(bytes);
  uint64_t version = 0;
  if (!in.Get(version)) return std::nullopt;
  return Versioned{version, in.rest()};
}

bool Service::IsRead(std::string_view request) const {
  return request.starts_with(static_cast<char>(Function::kGet)) ||
         request.starts_with(static_cast<char>(Function::kGetVersioned));
}

entity::Code Service::Execute(std::string_view request, entity::Overlay& rows, Writer& result) {
  const std::optional<Command> command = DecodeCommand(request);
  if (!command) return entity::Code::kMalformed;
  if (!IsRead(request)) return Write(*command, rows);
  if (command->function == Function::kGetVersioned) {
    result.Put(VersionIn(rows, VersionRow(*command)));
  }
  result.PutRaw(rows.Get(command->key).value_or(""));
  return entity::Code::kOk;
}

entity::Code Service::Write(const Command& command, entity::Overlay& rows) {
  const auto current = [&] { return rows.Get(command.key).value_or(""); };
  const std::string_view version_row = VersionRow(command);
  const uint64_t version = VersionIn(rows, version_row);
  if (command.function == Function::kCas && current() != command.expected) return kMismatch;
  if (command.function == Function::kPutIfVersion && version != command.version) {
    kVersionWasOut.Hit();
    return kVersionOut;
  }
  if (command.function == Function::kAppend) {
    row_.PutRaw(current());
    row_.PutRaw(command.value);
  }
  rows.Put(command.key, command.function == Function::kAppend ? row_.bytes() : command.value);
  Recycle(row_);

  row_.Put(version + 1);
  rows.Put(version_row, row_.bytes());
  row_.Clear();
  return entity::Code::kOk;
}

}  // namespace faultline::paxos_kv
