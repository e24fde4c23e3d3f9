/* serve-debuginfo FILE BUILD-ID COMMAND...: runs the command with DEBUGINFOD_URLS naming a server
 * on the loopback address that has only that file. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static void answer(int client, const char *path, const char *build_id)
{
	char request[4096] = "";
	struct stat status;
	int file = open(path, O_RDONLY);

	if (read(client, request, sizeof(request) - 1) > 0 && strstr(request, build_id) &&
	    fstat(file, &status) == 0) {
		dprintf(client, "HTTP/1.0 200 OK\r\nContent-Length: %ld\r\n\r\n", status.st_size);
		sendfile(client, file, NULL, status.st_size);
	} else {
		dprintf(client, "HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n");
	}
	close(file);
	close(client);
}

int main(int count, char **words)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	char url[64];

	if (count < 4 || bind(server, (struct sockaddr *)&address, size) != 0 ||
	    listen(server, 4) != 0 || getsockname(server, (struct sockaddr *)&address, &size) != 0)
		return 2;
	pid_t parent = getpid();

	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		while (getppid() == parent)
			answer(accept(server, NULL, NULL), words[1], words[2]);
		return 0;
	}
	snprintf(url, sizeof(url), "http://127.0.0.1:%d", ntohs(address.sin_port));
	setenv("DEBUGINFOD_URLS", url, 1);
	setenv("no_proxy", "127.0.0.1", 1);
	execvp(words[3], words + 3);
	return 127;
}
