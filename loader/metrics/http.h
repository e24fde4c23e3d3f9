/* A read-only web server, on libmicrohttpd.  That brings a TLS library with it, so it is loaded
 * only when a server is asked for; the single file links one without.  Whatever fails says why. */
#ifndef LOADER_METRICS_HTTP_H
#define LOADER_METRICS_HTTP_H

#include "common/base/buffer.h"
#include "common/system/endpoint.h"
#include "loader/metrics/access.h"

/* Fills in the text of a page, and returns the HTTP status.  Calls come one at a time, from a
 * thread of the server's. */
typedef unsigned http_page(void *data, const char *path, struct buffer *body);

/* Takes the port, and stores the one that it got for a 0.  Clients wait until http_serve(). */
struct http *http_open(union endpoint *endpoint, const struct access *access);
bool http_serve(struct http *http, http_page *page, void *data);

/* Waits for a page that is being made.  It accepts NULL. */
void http_close(struct http *http);

#endif
