#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "sim/history/datum.h"

namespace faultline::sim {

inline constexpr Datum kAbsentField;

// The fields of one entry of a history, whatever form it came in. What it lacks is nil.
struct Fields {
  const Datum* process = &kAbsentField;
  const Datum* type = &kAbsentField;
  const Datum* function = &kAbsentField;
  const Datum* key = &kAbsentField;
  const Datum* value = &kAbsentField;
  const Datum* error = &kAbsentField;
  const Datum* time = &kAbsentField;
};

struct FieldName {
  std::string_view name;
  const Datum* Fields::* field;
};

inline constexpr std::array<FieldName, 7> kFieldNames = {{{"process", &Fields::process},
                                                          {"type", &Fields::type},
                                                          {"f", &Fields::function},
                                                          {"key", &Fields::key},
                                                          {"value", &Fields::value},
                                                          {"time", &Fields::time},
                                                          {"error", &Fields::error}}};

// Of an entry that is a map. Throws BadHistory.
Fields FieldsOf(const Datum& entry, uint32_t line);

}  // namespace faultline::sim
