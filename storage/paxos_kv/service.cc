#include "storage/paxos_kv/service.h"

#include "core/env/recycle.h"

namespace faultline::paxos_kv {

void Encode(const Command& command, Writer& out) {
  out.Put(command.function, command.key, command.value, command.expected);
}

std::optional<Command> DecodeCommand(std::string_view bytes) {
  Command command;
  Reader in(bytes);
  if (!in.Get(command.function, command.key, command.value, command.expected) || !in.Finished() ||
      command.function > Function::kCas || command.key.empty()) {
    return std::nullopt;
  }
  return command;
}

bool Service::IsRead(std::string_view request) const {
  return request.starts_with(static_cast<char>(Function::kGet));
}

entity::Code Service::Execute(std::string_view request, entity::Overlay& rows, Writer& result) {
  const std::optional<Command> command = DecodeCommand(request);
  if (!command) return entity::Code::kMalformed;
  const auto current = [&] { return rows.Get(command->key).value_or(""); };
  if (command->function == Function::kGet) {
    result.PutRaw(current());
  } else if (command->function == Function::kAppend) {
    rows.Put(command->key, joined_.assign(current()).append(command->value));
    Recycle(joined_);
  } else if (command->function == Function::kPut || current() == command->expected) {
    rows.Put(command->key, command->value);
  } else {
    return kMismatch;
  }
  return entity::Code::kOk;
}

}  // namespace faultline::paxos_kv
