#include "loader/metrics/http.h"

#include "config.h"

#include <dlfcn.h>
#include <errno.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <unistd.h>

#define LIBRARY "libmicrohttpd.so.12"
#define MOST_CLIENTS 64
#define IDLE_SECONDS 30

#define FUNCTIONS(X)                                                                               \
	X(start_daemon)                                                                            \
	X(stop_daemon)                                                                             \
	X(get_connection_info)                                                                     \
	X(lookup_connection_value)                                                                 \
	X(create_response_from_buffer)                                                             \
	X(add_response_header)                                                                     \
	X(queue_response)                                                                          \
	X(destroy_response)

struct http {
#define DECLARE(name) __typeof__(MHD_##name) *(name);
	FUNCTIONS(DECLARE)
	int socket; /* until the daemon has it */
	struct MHD_Daemon *daemon;
	struct access access;
	http_page *page;
	void *data;
};

static bool load_library(struct http *http)
{
	void *library = ONE_FILE ? NULL : dlopen(LIBRARY, RTLD_LAZY);
	bool found = ONE_FILE || library;

#define FIND(name)                                                                                 \
	found = found && (http->name = ONE_FILE ? MHD_##name : dlsym(library, "MHD_" #name));
	FUNCTIONS(FIND)
	return found || complain("--metrics needs libmicrohttpd (Debian: apt install "
				 "libmicrohttpd12): %s",
				 dlerror());
}

static bool listen_on(struct http *http, union endpoint *endpoint)
{
	AUTO_FREE char *text = endpoint_text(endpoint);
	socklen_t size = sizeof(*endpoint);

	http->socket =
		socket(endpoint->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (http->socket >= 0 &&
	    setsockopt(http->socket, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
	    bind(http->socket, &endpoint->any, size) == 0 &&
	    listen(http->socket, MOST_CLIENTS) == 0 &&
	    getsockname(http->socket, &endpoint->any, &size) == 0)
		return true;
	return complain("cannot serve metrics on %s: %m; give --metrics %s", text,
			errno == EADDRNOTAVAIL ? "an address of this machine" : "another port");
}

struct http *http_open(union endpoint *endpoint, const struct access *access)
{
	struct http *http = xcalloc(1, sizeof(*http));

	http->socket = -1;
	http->access = *access;
	if (load_library(http) && listen_on(http, endpoint))
		return http;
	http_close(http);
	return NULL;
}

static unsigned make_page(const struct http *http, struct MHD_Connection *connection,
			  const char *path, struct buffer *body)
{
	const union MHD_ConnectionInfo *info =
		http->get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
	const char *authorization =
		http->lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");

	if (info && access_allows(&http->access, info->connect_fd, authorization))
		return http->page(http->data, path, body);
	buffer_add_text(body, "These pages are for root and the user who started the trace, on its "
			      "machine.  Others need the bearer token of --metrics-token-file, or "
			      "a run with --metrics-public.\n");
	return MHD_HTTP_UNAUTHORIZED;
}

static enum MHD_Result answer(void *data, struct MHD_Connection *connection, const char *path,
			      const char *method, const char *version, const char *upload,
			      size_t *upload_size, void **state)
{
	const struct http *http = data;
	AUTO_BUFFER struct buffer body = { 0 };
	unsigned status = MHD_HTTP_METHOD_NOT_ALLOWED;

	(void)version, (void)upload;
	if (same_text(method, "GET") || same_text(method, "HEAD")) {
		/* An answer to the first call, ahead of any body, would close the connection. */
		if (!*state || *upload_size) {
			*state = data;
			*upload_size = 0;
			return MHD_YES;
		}
		status = make_page(http, connection, path, &body);
	}
	struct MHD_Response *response = http->create_response_from_buffer(
		body.length, (void *)buffer_text(&body), MHD_RESPMEM_MUST_COPY);

	if (!response)
		return MHD_NO;
	http->add_response_header(response, "Content-Type",
				  "text/plain; version=0.0.4; charset=utf-8");
	http->add_response_header(response, "X-Content-Type-Options", "nosniff");
	http->add_response_header(response, "Allow", "GET, HEAD");
	if (status == MHD_HTTP_UNAUTHORIZED)
		http->add_response_header(response, "WWW-Authenticate", "Bearer");
	enum MHD_Result result = http->queue_response(connection, status, response);

	http->destroy_response(response);
	return result;
}

bool http_serve(struct http *http, http_page *page, void *data)
{
	http->page = page;
	http->data = data;
	http->daemon = http->start_daemon(
		MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, answer, http,
		MHD_OPTION_LISTEN_SOCKET, http->socket, MHD_OPTION_CONNECTION_LIMIT, MOST_CLIENTS,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
	http->socket = -1;
	return http->daemon || complain("cannot start the server of --metrics: %m");
}

void http_close(struct http *http)
{
	if (!http)
		return;
	if (http->daemon)
		http->stop_daemon(http->daemon);
	close_indirect(&http->socket);
	free(http);
}
