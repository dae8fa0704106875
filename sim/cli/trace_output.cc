#include "sim/cli/trace_output.h"

#include <algorithm>
#include <iostream>

#include <fmt/core.h>

#include "sim/report/json.h"
#include "sim/report/text.h"
#include "sim/scenario/input_error.h"
#include "sim/scenario/node_names.h"
#include "sim/scenario/output_file.h"

namespace faultline::sim {
namespace {

NodeId ParseNode(const std::string& typed) {
  const std::string name = FoldWord(typed);
  const bool is_client = name.starts_with('c');
  if (const auto server = ParseServerName(is_client ? "n" + name.substr(1) : name)) {
    return is_client ? ClientId(NumberOf(*server)) : *server;
  }
  throw InputError("--trace-node", fmt::format("\"{}\" is not a name such as n2 or c1", typed));
}

}  // namespace

TraceOutput::TraceOutput(const TraceFlags& flags, std::FILE* report, TraceSink* also)
    : json_path_(flags.json), also_(also) {
  for (const std::string& name : flags.nodes) nodes_.push_back(ParseNode(name));
  const Key kind_key{.name = "kind",
                     .type = ValueType::kWord,
                     .words = {kTraceKindNames.begin(), kTraceKindNames.end()}};
  for (const std::string& kind : flags.kinds)
    kinds_.push_back(ParseMember(kind_key, kind, "--trace-kind").word);
  if (flags.time) {
    const Member range =
        ParseMember({.name = "it", .type = ValueType::kDuration}, *flags.time, "--trace-time");
    from_ = Duration(range.low);
    if (range.high > range.low) until_ = Duration(range.high);
  }
  const bool filtered = !nodes_.empty() || !kinds_.empty() || flags.time;
  if (flags.print || (filtered && flags.json.empty())) text_ = report;
  if (flags.json == "-") {
    json_ = &std::cout;
  } else if (!flags.json.empty()) {
    json_file_.open(flags.json);
    json_ = &json_file_;
  }
}

void TraceOutput::Finish() const {
  if (json_ != nullptr && !json_->flush()) throw CannotWrite(json_path_);
}

bool TraceOutput::Selects(const TraceRecord& record) const {
  return record.at >= from_ && record.at <= until_ &&
         (nodes_.empty() || std::ranges::contains(nodes_, record.node)) &&
         (kinds_.empty() || std::ranges::contains(kinds_, NameOf(record.kind)));
}

void TraceOutput::Record(const TraceRecord& record) {
  if (also_ != nullptr) also_->Record(record);
  if (!Selects(record)) return;
  if (text_ != nullptr) std::fputs(TraceLine(record).c_str(), text_);
  if (json_ != nullptr) *json_ << TraceJson(record);
}

}  // namespace faultline::sim
