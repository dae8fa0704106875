#include "sim/history/fields.h"

#include <algorithm>

#include <fmt/core.h>

namespace faultline::sim {

Fields FieldsOf(const Datum& entry, uint32_t line) {
  // Jepsen may print an operation as a record, #jepsen.history.Op{...}.
  const Datum& map = entry.kind == Datum::Kind::kTagged ? *entry.first() : entry;
  if (map.kind != Datum::Kind::kMap) {
    throw BadHistory(line, fmt::format("expected an operation, which is a map with :process, "
                                       ":type, :f and :value, but found {}",
                                       Excerpt(entry)));
  }
  Fields fields;
  for (const Datum* name = map.first(); name != map.next(); name = name->next()->next()) {
    const auto* const known = std::ranges::find(kFieldNames, name->text, &FieldName::name);
    if (!name->IsName() || known == kFieldNames.end()) continue;
    if (fields.*known->field != &kAbsentField) {
      throw BadHistory(line, fmt::format("the operation has :{} twice", name->text));
    }
    fields.*known->field = name->next();
  }
  return fields;
}

}  // namespace faultline::sim
