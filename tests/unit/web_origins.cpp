// Prints why web_origins.h refuses a request: web_origins LIST LOCAL_ADDRESS METHOD [HEADER VALUE]...
#include "web_origins.h"

#include <iostream>
#include <map>

struct Request {
  std::string local_addr, method;
  std::map<std::string, std::string> headers;

  std::string get_header_value(const std::string& name) const { return headers.count(name) ? headers.at(name) : ""; }
};

int main(int count, char** arguments) try {
  Request request{arguments[2], arguments[3], {}};
  for (int i = 4; i < count; i += 2) request.headers[arguments[i]] = arguments[i + 1];
  std::cout << web_origins::Policy(arguments[1]).refusal(request, true);
} catch (const std::invalid_argument& error) {
  std::cout << error.what();
}
