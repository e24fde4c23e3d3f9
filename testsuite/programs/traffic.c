/* Makes known traffic on the loopback device, for the tests of the network tapsets.
 *
 *	traffic tcp|udp|refused|overflow|retransmit|big|closed ADDRESS
 *	traffic unix
 *
 * The server's port is 7001 and the client's 7002.  A message has 100 bytes.
 *
 * A packet may arrive after the call that sent it has returned, when the kernel leaves it to
 * ksoftirqd.  So each kind waits for what its packets cause. */
#include <err.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define MESSAGE 100
#define ROOM 500

static char data[4000];
static const char *host;

static long must(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static struct addrinfo *place(const char *port)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct addrinfo *found;

	if (getaddrinfo(host, port, &hints, &found))
		errx(1, "bad address %s", host);
	return found;
}

static int bound(int type, const char *port)
{
	struct addrinfo *at = place(port);
	int fd = (int)must(socket(at->ai_family, type, 0), "socket");
	int on = 1;

	must(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), "setsockopt");
	must(bind(fd, at->ai_addr, at->ai_addrlen), "bind");
	freeaddrinfo(at);
	return fd;
}

static int dial(int fd)
{
	struct addrinfo *at = place("7001");
	int result = connect(fd, at->ai_addr, at->ai_addrlen);

	freeaddrinfo(at);
	return result;
}

/* An error on the socket also ends the wait. */
static void await_input(int fd)
{
	must(poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, -1), "poll");
}

static void await_drop(int fd)
{
	unsigned counts[SK_MEMINFO_VARS];
	socklen_t length = sizeof(counts);

	while (!must(getsockopt(fd, SOL_SOCKET, SO_MEMINFO, counts, &length), "getsockopt") &&
	       !counts[SK_MEMINFO_DROPS])
		usleep(1000);
}

static void stream(int lose_first)
{
	struct sock_filter drop = BPF_STMT(BPF_RET | BPF_K, 0);
	struct sock_fprog filter = { 1, &drop };
	struct linger reset = { 1, 0 };
	int listener = bound(SOCK_STREAM, "7001");
	int client = bound(SOCK_STREAM, "7002");
	int on = 1;
	int server;

	must(listen(listener, 1), "listen");
	must(dial(client), "connect");
	server = (int)must(accept(listener, NULL, NULL), "accept");
	must(setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "setsockopt");
	if (lose_first)
		must(setsockopt(server, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof(filter)),
		     "filter");
	must(write(client, data, MESSAGE), "write");
	if (lose_first) {
		await_drop(server);
		must(setsockopt(server, SOL_SOCKET, SO_DETACH_FILTER, &on, sizeof(on)), "filter");
	}
	must(read(server, data, ROOM), "read");
	/* A reset leaves nothing in TIME_WAIT for the next test. */
	must(setsockopt(client, SOL_SOCKET, SO_LINGER, &reset, sizeof(reset)), "setsockopt");
	close(client);
	close(server);
}

static void datagram(size_t size, int heard)
{
	struct addrinfo *to = place("7001");
	struct sockaddr_storage from;
	socklen_t length = sizeof(from);
	int server = heard ? bound(SOCK_DGRAM, "7001") : -1;
	int client = bound(SOCK_DGRAM, "7002");

	/* Only a connected socket is told that the port is closed. */
	if (!heard)
		must(dial(client), "connect");
	must(sendto(client, data, size, 0, to->ai_addr, to->ai_addrlen), "send");
	if (heard)
		must(recvfrom(server, data, ROOM, 0, (struct sockaddr *)&from, &length), "receive");
	else
		await_input(client);
	freeaddrinfo(to);
}

static void overflow(void)
{
	int listener = bound(SOCK_STREAM, "7001");

	must(listen(listener, 0), "listen");
	must(dial(bound(SOCK_STREAM, "0")), "connect");
	await_input(listener);
	dial(bound(SOCK_STREAM | SOCK_NONBLOCK, "0"));
	await_drop(listener);
}

static void local(void)
{
	int pair[2];

	must(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), "socketpair");
	must(send(pair[0], data, MESSAGE, 0), "send");
	must(recv(pair[1], data, ROOM, 0), "recv");
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";

	host = argc > 2 ? argv[2] : "127.0.0.1";
	if (!strcmp(what, "tcp") || !strcmp(what, "retransmit"))
		stream(*what == 'r');
	else if (!strcmp(what, "udp") || !strcmp(what, "closed"))
		datagram(MESSAGE, *what == 'u');
	else if (!strcmp(what, "big"))
		datagram(sizeof(data), 1);
	else if (!strcmp(what, "refused"))
		return dial(bound(SOCK_STREAM, "7002")) == 0;
	else if (!strcmp(what, "overflow"))
		overflow();
	else if (!strcmp(what, "unix"))
		local();
	else
		errx(2, "unknown kind of traffic '%s'", what);
	return 0;
}
