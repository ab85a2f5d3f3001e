// Decides which web pages may use an HTTP server: its own, localhost's, and those that the user lists.
// CORS headers alone would only hide the answer, since a browser sends a form or a text body without asking first.
// The templates take cpp-httplib's types, of which each server has its own version.
#pragma once

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>

namespace web_origins {

inline std::string lower(std::string text) {
  for (char& each : text) each = std::tolower(static_cast<unsigned char>(each));
  return text;
}

inline bool ends_with(const std::string& text, const std::string& end) {
  return text.size() >= end.size() && text.compare(text.size() - end.size(), end.size(), end) == 0;
}

// "a:1" of "http://a:1/page", and empty for "null".
inline std::string authority_of(const std::string& url) {
  size_t separator = url.find("://");
  if (separator == std::string::npos) return "";
  std::string rest = url.substr(separator + 3);
  return rest.substr(0, rest.find('/'));
}

// The origin as a browser writes it: in lower case, with no path and no default port.
inline std::string origin_of(const std::string& url) {
  if (authority_of(url).empty()) return url;
  std::string scheme = lower(url.substr(0, url.find("://"))), origin = scheme + "://" + lower(authority_of(url));
  if ((scheme == "http" && ends_with(origin, ":80")) || (scheme == "https" && ends_with(origin, ":443")))
    origin.erase(origin.rfind(':'));
  return origin;
}

// "a" of "a:1", and "::1" of "[::1]:1".
inline std::string name_of(const std::string& authority) {
  if (authority[0] == '[') return authority.substr(1, authority.find(']') - 1);
  return authority.substr(0, authority.find(':'));
}

inline bool is_address(const std::string& name) {
  in6_addr parsed;
  return inet_pton(AF_INET, name.c_str(), &parsed) == 1 || inet_pton(AF_INET6, name.c_str(), &parsed) == 1;
}

inline bool is_localhost(const std::string& name) {
  if (is_address(name)) return name == "::1" || name.rfind("127.", 0) == 0 || name.rfind("::ffff:127.", 0) == 0;
  return ends_with("." + name, ".localhost");
}

// Whether only a local network can have this name, because nobody can register it.
inline bool is_private_name(const std::string& name) {
  for (const char* domain : {".local", ".lan", ".internal", ".home.arpa"})
    if (ends_with(name, domain)) return true;
  return name.find('.') == std::string::npos;
}

class Policy {
 public:
  // `list` is the value of --cors-origins: origins between commas, or "*" for every page. As in upstream's
  // llama-server, "localhost" narrows the default to the server's own origin. Throws std::invalid_argument.
  explicit Policy(const std::string& list = "", bool allow_localhost = true) : allow_localhost_(allow_localhost) {
    char own_name[256] = {};
    gethostname(own_name, sizeof own_name - 1);
    names_.insert(lower(own_name));

    std::string spaced = list;
    std::replace(spaced.begin(), spaced.end(), ',', ' ');
    std::istringstream entries(spaced);
    for (std::string entry; entries >> entry;) add(entry);
  }

  // Why the request is refused, or nothing. `is_page` says that a link on any site may open its path.
  template <class Request>
  std::string refusal(const Request& request, bool is_page) const {
    if (allow_all_) return "";
    auto header = [&](const char* name) { return lower(request.get_header_value(name)); };
    std::string host = header("Host"), origin = header("Origin"), site = header("Sec-Fetch-Site");

    // Browsers send an Origin with every other method, so this is a program.
    if (origin.empty() && request.method != "GET" && request.method != "HEAD") return "";

    // A site can point its own name at this server (DNS rebinding), and its pages then have the server's origin.
    if (!knows_name(name_of(host), request.local_addr))
      return "This server does not answer to the name " + name_of(host) + ". If that name is yours, add http://" +
             host + " (or https://" + host + ") to --cors-origins.";

    if (origin.empty()) {
      if (site != "cross-site" && site != "same-site") return "";
      // Another site's link, image, script or frame.
      std::string destination = header("Sec-Fetch-Dest");  // "empty" after a service worker
      bool is_link = header("Sec-Fetch-Mode") == "navigate" && (destination == "document" || destination == "empty");
      if (is_link && is_page) return "";
      origin = origin_of(header("Referer"));
    }
    if (allows(origin, host)) return "";
    if (authority_of(origin).empty()) return "A page that names no origin may not use this server.";
    return "Pages from " + origin + " may not use this server. If you trust them, add that to --cors-origins.";
  }

 private:
  void add(const std::string& entry) {
    if (entry == "*") {
      allow_all_ = true;
    } else if (entry == "localhost") {
      allow_localhost_ = false;
    } else {
      std::string authority = authority_of(entry);
      bool has_path = !ends_with(entry, "://" + authority) && !ends_with(entry, "://" + authority + "/");
      if (authority.empty() || has_path || entry.find_first_of("*@?#") != std::string::npos)
        throw std::invalid_argument("--cors-origins takes origins such as https://example.org:8443, not " + entry);
      origins_.insert(origin_of(entry));
      names_.insert(name_of(lower(authority)));
    }
  }

  bool knows_name(const std::string& name, const std::string& local_address) const {
    if (name.empty() || is_address(name) || is_localhost(name) || names_.count(name)) return true;
    // The local network can rebind its names too, which must not give it a way to loopback.
    return is_private_name(name) && !is_localhost(local_address);
  }

  bool allows(const std::string& origin, const std::string& host) const {
    std::string authority = authority_of(origin);
    if (authority.empty()) return false;
    return authority == host || origins_.count(origin) || (allow_localhost_ && is_localhost(name_of(authority)));
  }

  std::set<std::string> origins_, names_;
  bool allow_localhost_, allow_all_ = false;
};

// Lets the page that sent an accepted request read the answer.
template <class Request, class Response>
void share(const Request& request, Response& response) {
  if (!request.has_header("Origin")) return;
  response.set_header("Access-Control-Allow-Origin", request.get_header_value("Origin"));
  response.set_header("Vary", "Origin");
}

// All that a server needs if it has no pre-routing handler of its own, and no GET that changes anything.
template <class Server>
void guard(Server& server, const Policy& policy) {
  // Older versions of cpp-httplib read the body of a refused request as the next request, which then has no Origin.
  server.set_keep_alive_max_count(1);
  server.set_pre_routing_handler([policy](const auto& request, auto& response) {
    if (std::string reason = policy.refusal(request, true); !reason.empty()) {
      std::fprintf(stderr, "refused a request: %s\n", reason.c_str());
      response.status = 403;
      response.set_content(reason + "\n", "text/plain");
      return Server::HandlerResponse::Handled;
    }
    share(request, response);
    response.set_header("Access-Control-Allow-Credentials", "true");
    if (request.method != "OPTIONS") return Server::HandlerResponse::Unhandled;
    response.status = 204;
    response.set_header("Access-Control-Allow-Methods", request.get_header_value("Access-Control-Request-Method"));
    response.set_header("Access-Control-Allow-Headers", request.get_header_value("Access-Control-Request-Headers"));
    return Server::HandlerResponse::Handled;
  });
}

}  // namespace web_origins
