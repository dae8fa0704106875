#include "storage/entity/wire.h"

namespace faultline::entity {
namespace {

template <typename... Fields>
bool DecodeWhole(std::string_view bytes, Kind expected, Fields&... fields) {
  Reader in(bytes);
  Kind kind = expected;
  return in.Get(kind, fields...) && kind == expected && in.Finished();
}

}  // namespace

void Encode(const Reply& reply, Writer& out) {
  out.Put(Kind::kReply, reply.id, reply.code, reply.body);
}

std::optional<Request> DecodeRequest(std::string_view bytes) {
  Request request;
  if (!DecodeWhole(bytes, Kind::kRequest, request.id, request.entity, request.body)) return {};
  return request;
}

std::optional<Reply> DecodeReply(std::string_view bytes) {
  Reply reply;
  if (!DecodeWhole(bytes, Kind::kReply, reply.id, reply.code, reply.body)) return {};
  return reply;
}

}  // namespace faultline::entity
