#include "loader/metrics/gate.h"

#include "common/files/files.h"

#include <nettle/base16.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define PATIENCE_SECONDS 60

static bool fetch(const struct gate *gate, const char *path, struct buffer *answer)
{
	AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
	AUTO_BUFFER struct buffer request = { 0 };

	buffer_add_text(&request, "GET /");
	for (const char *at = path + (*path == '/'); *at; at++)
		buffer_printf(&request, "%%%02X", (unsigned char)*at);
	buffer_printf(&request, " HTTP/1.0\r\nAuthorization: Bearer %s\r\n\r\n", gate->token);
	return fd >= 0 &&
	       setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) == 0 &&
	       connect(fd, &gate->inner.any, sizeof(gate->inner)) == 0 &&
	       write_fully(fd, request.data, request.length) && read_to_end(fd, answer);
}

/* A guest that ends in the middle of a page must not seem to have fewer series. */
static unsigned relay_page(void *gate, const char *path, struct buffer *body)
{
	static const char label[] = "\r\nContent-Length:", gap[] = "\r\n\r\n";
	AUTO_BUFFER struct buffer answer = { 0 };
	const char *text = fetch(gate, path, &answer) ? buffer_text(&answer) : "";
	const char *status = strchr(text, ' '), *size = strstr(text, label),
		   *page = strstr(text, gap);
	size_t length = page ? answer.length - (page - text) - strlen(gap) : 0;

	if (!status || !size || !page || strtoull(size + strlen(label), NULL, 10) != length) {
		buffer_add_text(body, "the script is not running in the guest\n");
		return 503;
	}
	buffer_add(body, page + strlen(gap), length);
	return strtoul(status, NULL, 10);
}

/* The socket never listens, so QEMU can share its port, which meanwhile is given to nobody else. */
static bool reserve_port(struct gate *gate)
{
	int fd = gate->reservation = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	endpoint_parse("0", &gate->inner);
	return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
	       bind(fd, &gate->inner.any, sizeof(gate->inner)) == 0 &&
	       getsockname(fd, &gate->inner.any, &(socklen_t){ sizeof(gate->inner) }) == 0;
}

bool gate_open(struct gate *gate, union endpoint *outer, const struct access *access)
{
	uint8_t secret[sizeof(gate->token) / 2];
	sigset_t all, before;

	*gate = (struct gate){ .http = http_open(outer, access), .reservation = -1 };
	if (!gate->http)
		return false;
	if (getentropy(secret, sizeof(secret)) != 0 || !reserve_port(gate))
		return complain("cannot make a way to the guest's metrics: %m");
	base16_encode_update(gate->token, sizeof(secret), secret);

	/* The server's thread must leave every signal to the one that serves the guest. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	bool serves = http_serve(gate->http, relay_page, gate);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return serves;
}

void gate_close(struct gate *gate)
{
	if (gate->http)
		close_indirect(&gate->reservation);
	http_close(gate->http);
	gate->http = NULL;
}
