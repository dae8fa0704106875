#include "storage/posix/env/network_options.h"

#include <asio/ip/address.hpp>
#include <charconv>

#include <fmt/core.h>

namespace faultline::posix {

std::optional<Address> Address::Parse(std::string_view text) {
  Address address;
  const size_t colon = text.rfind(':');
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data() + (colon + 1), end, address.port);
  if (error != std::errc() || stop != end || address.port == 0) return std::nullopt;

  const std::string_view host = text.substr(0, colon);
  if (colon == std::string_view::npos || host == "localhost") return address;
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  std::error_code invalid;
  const asio::ip::address ip = asio::ip::make_address(
      std::string(in_brackets ? host.substr(1, host.size() - 2) : host), invalid);
  // Others must be able to connect to it, so it cannot mean "any".
  if (invalid || ip.is_v6() != in_brackets || ip.is_unspecified()) return std::nullopt;
  address.ip = ip.to_string();
  return address;
}

std::string Address::ToString() const {
  return ip.contains(':') ? fmt::format("[{}]:{}", ip, port) : fmt::format("{}:{}", ip, port);
}

}  // namespace faultline::posix
