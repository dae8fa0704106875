#include "sim/history/events.h"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "sim/history/edn_parser.h"
#include "sim/history/json_parser.h"
#include "sim/history/plain_entries.h"

namespace faultline::sim {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

std::string_view SkipAny(std::string_view text, std::string_view bytes) {
  return text.substr(std::min(text.find_first_not_of(bytes), text.size()));
}

Event::Kind KindOf(const Datum& type, uint32_t line) {
  if (type.Is("invoke")) {
    return Event::Kind::kInvoke;
  }
  if (type.Is("ok")) {
    return Event::Kind::kOk;
  }
  if (type.Is("fail") || type.Is("info")) {
    return type.Is("fail") ? Event::Kind::kFail : Event::Kind::kInfo;
  }
  throw BadHistory(
      line, fmt::format(":type must be :invoke, :ok, :fail or :info, not {}", Excerpt(type)));
}

// Completes an event whose fields and line are read.
bool Deliver(Event& event, const EventSink& sink) {
  if (event.process->Is("nemesis")) {
    return true;
  }
  if (event.process->kind == Datum::Kind::kNil) {
    throw BadHistory(event.line, "the operation has no :process");
  }
  if (!event.function->IsName()) {
    throw BadHistory(event.line,
                     fmt::format(":f must name a function, not {}", Excerpt(*event.function)));
  }
  event.kind = KindOf(*event.type, event.line);
  return sink(event);
}

template <Syntax Form, typename Parser>
bool DeliverEntry(PlainEntries<Form>& plain, Parser& parser, std::vector<Datum>& data,
                  const EventSink& sink) {
  Place place = parser.place();
  Event event;
  event.line = place.line;
  if (plain.Read(place, event)) {
    parser.MoveTo(place);
  } else {
    data.clear();
    parser.Parse(data);
    static_cast<Fields&>(event) = FieldsOf(data.front(), event.line);
  }
  return Deliver(event, sink);
}

// In both syntaxes, the collection around the entries is walked, not parsed, so that it needs no
// memory.
void ReadEdnEvents(std::string_view text, ByteArena& arena, const EventSink& sink) {
  EdnParser parser(text, arena);
  PlainEntries<Syntax::kEdn> plain(text);
  std::vector<Datum> data;
  char closer = 0;
  uint32_t opened_on = 0;
  while (parser.HasMore()) {
    const char byte = parser.Peek();
    if (closer == 0 && (byte == '[' || byte == '(')) {
      closer = byte == '[' ? ']' : ')';
      opened_on = parser.place().line;
      parser.SkipByte();
    } else if (closer != 0 && byte == closer) {
      closer = 0;
      parser.SkipByte();
    } else if (!DeliverEntry(plain, parser, data, sink)) {
      return;
    }
  }
  if (closer != 0) {
    throw BadHistory(opened_on, fmt::format("a closing '{}' is missing", closer));
  }
}

void ReadJsonEvents(std::string_view text, ByteArena& arena, const EventSink& sink) {
  JsonParser parser(text, arena);
  PlainEntries<Syntax::kJson> plain(text);
  std::vector<Datum> data;
  while (parser.HasMore()) {
    const bool is_array = parser.Take('[');
    if (is_array && parser.Take(']')) continue;
    do {
      if (!DeliverEntry(plain, parser, data, sink)) return;
    } while (is_array && parser.Take(','));
    if (is_array && !parser.Take(']')) {
      throw BadHistory(parser.place().line, "bad JSON: expected ',' or ']' after an operation");
    }
  }
}

// "3 :invoke", or ":nemesis :info".
bool BeginsLikeEntry(std::string_view text) {
  const std::string_view rest = SkipAny(text, "0123456789");
  return text.starts_with(":nemesis") ||
         (rest.size() < text.size() && rest.find_first_of(kBlanks) == 0 &&
          SkipAny(rest, kBlanks).starts_with(':'));
}

// The entry in a line of a log, or nothing if the line is blank or some other message.
std::string_view EntryInLogLine(std::string_view text, uint32_t line) {
  text = SkipAny(text, kBlanks);
  if (text.empty() || BeginsLikeEntry(text)) {
    return text;
  }
  for (const std::string_view logger : {"jepsen.util", "jepsen.print"}) {
    if (const size_t at = text.find(logger); at != std::string_view::npos) {
      const std::string_view message = SkipAny(text.substr(at + logger.size()), " \t-:");
      return BeginsLikeEntry(message) ? message : std::string_view();
    }
  }
  for (const std::string_view level : {"DEBUG", "INFO", "WARN", "ERROR"}) {
    if (text.contains(level)) {
      return {};
    }
  }
  throw BadHistory(line, fmt::format("expected EDN, JSON, or a line of a Jepsen log such as "
                                     "\"INFO jepsen.util - 0 :invoke :read nil\", but found: {}",
                                     Excerpt(text)));
}

bool DeliverLogEntry(std::string_view entry, uint32_t line, ByteArena& arena,
                     std::vector<Datum>& data, const EventSink& sink) {
  constexpr int kFields = 4;
  EdnParser parser(entry, arena, line);
  data.clear();
  for (int field = 0; field < kFields; ++field) {
    if (!parser.HasMore()) {
      throw BadHistory(line, "expected a process, a type, a function and a value");
    }
    parser.Parse(data);
  }
  Event event;
  event.line = line;
  event.process = data.data();
  event.type = event.process->next();
  event.function = event.type->next();
  event.value = event.function->next();
  return Deliver(event, sink);
}

void ReadLogEvents(std::string_view text, ByteArena& arena, const EventSink& sink) {
  std::vector<Datum> data;
  const char line_end = text.contains('\n') ? '\n' : '\r';
  for (uint32_t line = 1; !text.empty(); ++line) {
    const size_t length = std::min(text.find(line_end), text.size());
    const std::string_view entry = EntryInLogLine(text.substr(0, length), line);
    text.remove_prefix(std::min(length + 1, text.size()));
    // What the nemesis logs need not be EDN.
    if (!entry.empty() && !entry.starts_with(":nemesis") &&
        !DeliverLogEntry(entry, line, arena, data, sink)) {
      return;
    }
  }
}

}  // namespace

void ReadEvents(std::string_view text, ByteArena& arena, const EventSink& sink) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw BadHistory(1, "the file is UTF-16; save it as UTF-8");
  }
  if (text.starts_with("\x1f\x8b")) {
    throw BadHistory(0, "the file is compressed; unpack it, or pipe it through zcat");
  }
  text.remove_prefix(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  const std::string_view start = SkipAny(text, " \t\r\n[(,");
  if (start.starts_with('{') && SkipAny(start.substr(1), kBlanks).starts_with('"')) {
    ReadJsonEvents(text, arena, sink);
  } else if (start.empty() || start.find_first_of("{;#])") == 0) {
    ReadEdnEvents(text, arena, sink);
  } else {
    ReadLogEvents(text, arena, sink);
  }
}

}  // namespace faultline::sim
