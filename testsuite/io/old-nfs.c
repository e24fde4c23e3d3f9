/* What versions 2 and 3 of NFS need of other programs.
 *
 *	old-nfs register	stands in for rpcbind in the background, and agrees to everything
 *	old-nfs VERSION FOLDER	mounts this machine's export 0, with no rpc.mountd */
#include <arpa/inet.h>
#include <err.h>
#include <linux/nfs_mount.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/un.h>
#include <unistd.h>

static void answer(int client)
{
	uint32_t mark, call[256];

	while (recv(client, &mark, sizeof(mark), MSG_WAITALL) > 0 &&
	       recv(client, call, ntohl(mark) % sizeof(call), MSG_WAITALL) > 0) {
		uint32_t reply[] = {
			htonl(1U << 31 | 28), call[0], htonl(1), 0, 0, 0, 0, htonl(1)
		};

		send(client, reply, sizeof(reply), MSG_NOSIGNAL);
	}
	close(client);
}

static void take_registrations(void)
{
	struct sockaddr_un name = { AF_UNIX, "/var/run/rpcbind.sock" };
	int server = socket(AF_UNIX, SOCK_STREAM, 0);

	unlink(name.sun_path);
	if (bind(server, (struct sockaddr *)&name, sizeof(name)) || listen(server, 1) ||
	    daemon(0, 0))
		err(1, "%s", name.sun_path);
	for (int client; (client = accept(server, NULL, NULL)) >= 0;)
		answer(client);
}

int main(int argc, char **argv)
{
	struct nfs_mount_data data = {
		.version = 4,
		.flags = NFS_MOUNT_TCP | NFS_MOUNT_SOFT | NFS_MOUNT_NONLM,
		.timeo = 50,
		.retrans = 2,
		.acregmax = 60,
		.acdirmax = 60,
		.addr = { AF_INET, htons(2049), { htonl(INADDR_LOOPBACK) } },
		.hostname = "127.0.0.1",
		/* The handle's version, no credentials, an fsid of one word, and no file */
		.root = { 8, { 1, 0, 1, 0 } },
	};

	if (argc != 3) {
		take_registrations();
		return 1;
	}
	data.flags |= strcmp(argv[1], "3") ? 0 : NFS_MOUNT_VER3;
	if (mount("127.0.0.1:/", argv[2], "nfs", 0, &data))
		err(1, "%s", argv[2]);
	return 0;
}
