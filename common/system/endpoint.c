#include "common/system/endpoint.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

bool endpoint_parse(const char *text, union endpoint *endpoint)
{
	const char *colon = strrchr(text, ':');
	const char *digits = colon ? colon + 1 : text;
	AUTO_FREE char *host = xasprintf("%.*s", (int)(colon ? colon - text : 0), text);
	unsigned long port = strtoul(digits, NULL, 10);

	memset(endpoint, 0, sizeof(*endpoint));
	if (!*digits || digits[strspn(digits, "0123456789")] || port > UINT16_MAX)
		return false;
	if (*host == '[' && ends_with(host, "]")) {
		host[strlen(host) - 1] = '\0';
		endpoint->v6.sin6_family = AF_INET6;
		endpoint->v6.sin6_port = htons(port);
		return inet_pton(AF_INET6, host + 1, &endpoint->v6.sin6_addr) == 1;
	}
	endpoint->v4.sin_family = AF_INET;
	endpoint->v4.sin_port = htons(port);
	endpoint->v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	return !*host || same_text(host, "localhost") ||
	       inet_pton(AF_INET, host, &endpoint->v4.sin_addr) == 1;
}

uint16_t endpoint_port(const union endpoint *endpoint)
{
	return ntohs(endpoint->any.sa_family == AF_INET ? endpoint->v4.sin_port
							: endpoint->v6.sin6_port);
}

char *endpoint_text(const union endpoint *endpoint)
{
	char host[INET6_ADDRSTRLEN];

	if (endpoint->any.sa_family == AF_INET)
		return xasprintf("%s:%u",
				 inet_ntop(AF_INET, &endpoint->v4.sin_addr, host, sizeof(host)),
				 endpoint_port(endpoint));
	return xasprintf("[%s]:%u",
			 inet_ntop(AF_INET6, &endpoint->v6.sin6_addr, host, sizeof(host)),
			 endpoint_port(endpoint));
}
