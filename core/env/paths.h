#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace faultline {

// The directory to sync, so that the last name in the path is durable.
inline std::string ParentOf(std::string_view path) {
  while (path.size() > 1 && path.ends_with('/')) path.remove_suffix(1);
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<size_t>(slash, 1)));
}

}  // namespace faultline
