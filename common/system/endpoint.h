/* An address and a TCP port to listen on. */
#ifndef COMMON_SYSTEM_ENDPOINT_H
#define COMMON_SYSTEM_ENDPOINT_H

#include "common/base/base.h"

#include <netinet/in.h>

#define ENDPOINT_FORMS "PORT, ADDRESS:PORT or [IPV6-ADDRESS]:PORT, such as 9900 or 0.0.0.0:9900"

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* With no address, or "localhost", it is 127.0.0.1.  No other name is looked up. */
bool endpoint_parse(const char *text, union endpoint *endpoint);

uint16_t endpoint_port(const union endpoint *endpoint);

/* As endpoint_parse() reads it.  The caller frees the text. */
char *endpoint_text(const union endpoint *endpoint);

#endif
