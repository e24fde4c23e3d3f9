/* rough-client MODULE COUNT [UID]: sends a module that many random netlink commands, most of them
 * malformed, and says how it answered.  With UID, it opens its socket and then becomes that user.
 */
#include "runtime/include/stp_protocol.h"

#include <errno.h>
#include <linux/genetlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define COMMANDS 32 /* more than there are */

static int channel;
static unsigned short family;
static struct {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	char attributes[65536];
} packet;

static unsigned below(unsigned limit)
{
	return random() % limit;
}

static void start(unsigned short to, int command)
{
	packet.header =
		(struct nlmsghdr){ NLMSG_LENGTH(GENL_HDRLEN), to, NLM_F_REQUEST | NLM_F_ACK, 1, 0 };
	packet.generic = (struct genlmsghdr){ command, STP_PROTOCOL_VERSION, 0 };
}

static struct nlattr *add(int type, const void *data, size_t size)
{
	struct nlattr *attribute = (struct nlattr *)((char *)&packet + packet.header.nlmsg_len);

	*attribute = (struct nlattr){ NLA_HDRLEN + size, type };
	memcpy(attribute + 1, data, size);
	packet.header.nlmsg_len += NLA_ALIGN(attribute->nla_len);
	return attribute;
}

/* Returns the error, and counts the replies that held anything. */
static int ask(unsigned *replies)
{
	send(channel, &packet, packet.header.nlmsg_len, 0);
	while (recv(channel, &packet, sizeof(packet), 0) > 0) {
		if (packet.header.nlmsg_type == NLMSG_ERROR)
			return -((struct nlmsgerr *)NLMSG_DATA(&packet.header))->error;
		++*replies;
		for (char *at = packet.attributes;
		     !family && at < (char *)&packet + packet.header.nlmsg_len;
		     at += NLA_ALIGN(((struct nlattr *)at)->nla_len))
			if (((struct nlattr *)at)->nla_type == CTRL_ATTR_FAMILY_ID)
				memcpy(&family, at + NLA_HDRLEN, sizeof(family));
	}
	return errno;
}

static void add_attribute(int type)
{
	static const char *const names[] = { "n", "objects", "cgroup_scope", "user_files", "" };
	static const u32 edges[] = { 0, 0, 0, 1, 8, 8, 32, 32, 4096, 1U << 31, ~0U - 7, ~0U };
	const char *name = names[below(sizeof(names) / sizeof(*names))];
	u32 words[8];

	for (int i = 0; i < 8; i++)
		words[i] = edges[below(sizeof(edges) / sizeof(*edges))];
	if (!below(40))
		add(below(STP_ATTRIBUTE_LIMIT + 2), words, below(sizeof(words)));
	else if (!below(40))
		add(type, words, 4)->nla_len = below(65536);
	else if (type == STP_ATTRIBUTE_NAME || type == STP_ATTRIBUTE_TEXT)
		add(type, name, strlen(name) + !!below(20));
	else if (type == STP_ATTRIBUTE_DATA)
		add(type, words, below(2) ? 32 : 4 * below(3));
	else
		add(type, words, type == STP_ATTRIBUTE_NUMBER ? 8 : 4);
}

static void make_command(unsigned turn)
{
	int command = turn < COMMANDS ? turn : below(STP_COMMAND_RECALL + 1);

	start(family, command);
	if (turn < COMMANDS)
		return;
	for (int type = STP_ATTRIBUTE_SIZE; type < STP_ATTRIBUTE_LIMIT; type++)
		if (type != STP_ATTRIBUTE_FILE && below(8))
			add_attribute(type);
	if (!below(20))
		packet.header.nlmsg_flags |= NLM_F_DUMP;
	if (!below(20))
		packet.header.nlmsg_len =
			NLMSG_HDRLEN + below(packet.header.nlmsg_len - NLMSG_HDRLEN);
}

int main(int argc, char **argv)
{
	unsigned replies = 0, obeyed = 0, forbidden = 0;
	int spares_the_run = getenv("SPARE_THE_RUN") != NULL;
	char name[STP_FAMILY_NAME_SIZE];

	channel = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	if (argc < 3 || channel < 0 || (argc > 3 && setuid(atoi(argv[3])) != 0))
		return 2;
	stp_family_name(name, argv[1]);
	start(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	add(CTRL_ATTR_FAMILY_NAME, name, sizeof(name));
	if (ask(&replies) || !family)
		return 1;
	replies = 0;
	for (int turn = spares_the_run ? COMMANDS : 0; turn < atoi(argv[2]); turn++) {
		make_command(turn);
		if (spares_the_run && packet.generic.cmd == STP_COMMAND_STOP)
			continue;
		int error = ask(&replies);

		obeyed += !error;
		forbidden += error == EPERM;
	}
	printf("%s forbidden, %s obeyed, %s answered\n", forbidden ? "some" : "none",
	       obeyed ? "some" : "none", replies ? "some" : "none");
	return 0;
}
