/* control-client MODULE: sends a running module one sound netlink command and many unsound ones,
 * and prints the answer to each. */
#define _GNU_SOURCE
#include "../../runtime/include/stp_protocol.h"

#include <linux/genetlink.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

static int channel;
static unsigned short family = GENL_ID_CTRL;
static struct {
	struct nlmsghdr header;
	struct genlmsghdr generic;
	char attributes[4096];
} packet;

static void start(int command)
{
	memset(&packet, 0, sizeof(packet));
	packet.header = (struct nlmsghdr){ NLMSG_LENGTH(GENL_HDRLEN), family,
					   NLM_F_REQUEST | NLM_F_ACK, 1, 0 };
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

static void add_number(int type, u32 number)
{
	add(type, &number, sizeof(number));
}

static void learn_family(void)
{
	for (char *at = packet.attributes; at < (char *)&packet + packet.header.nlmsg_len;) {
		const struct nlattr *attribute = (const struct nlattr *)at;

		if (attribute->nla_type == CTRL_ATTR_FAMILY_ID)
			memcpy(&family, attribute + 1, sizeof(family));
		at += NLA_ALIGN(attribute->nla_len);
	}
}

static void ask(const char *label)
{
	int error = 0;

	send(channel, &packet, packet.header.nlmsg_len, 0);
	while (recv(channel, &packet, sizeof(packet), 0) > 0 &&
	       packet.header.nlmsg_type != NLMSG_ERROR) {
		if (packet.header.nlmsg_type == GENL_ID_CTRL)
			learn_family();
	}
	memcpy(&error, &packet.generic, sizeof(error));
	printf("%s: %s\n", label, error ? strerrorname_np(-error) : "done");
}

static void fetch(const char *label, u32 cpu, u32 offset, u32 size)
{
	start(STP_COMMAND_FETCH);
	add_number(STP_ATTRIBUTE_CPU, cpu);
	add_number(STP_ATTRIBUTE_OFFSET, offset);
	add_number(STP_ATTRIBUTE_SIZE, size);
	ask(label);
}

static void upload(const char *label, u32 size, u32 offset)
{
	start(STP_COMMAND_UPLOAD);
	add(STP_ATTRIBUTE_NAME, "none", 5);
	add_number(STP_ATTRIBUTE_SIZE, size);
	add_number(STP_ATTRIBUTE_OFFSET, offset);
	add(STP_ATTRIBUTE_DATA, "12345678", 8);
	ask(label);
}

int main(int argc, char **argv)
{
	char name[STP_FAMILY_NAME_SIZE];

	channel = socket(AF_NETLINK, SOCK_RAW, NETLINK_GENERIC);
	if (argc != 2 || channel < 0)
		return 2;
	stp_family_name(name, argv[1]);
	start(CTRL_CMD_GETFAMILY);
	add(CTRL_ATTR_FAMILY_NAME, name, sizeof(name));
	ask("find");
	if (family == GENL_ID_CTRL)
		return 1;

	start(STP_COMMAND_STATUS);
	ask("status");
	fetch("fetch", 0, 0, 64);
	start(STP_COMMAND_ATTACH);
	ask("second loader");
	start(STP_COMMAND_STOP);
	packet.generic.version = STP_PROTOCOL_VERSION + 1;
	ask("later version");
	start(200);
	ask("unknown command");
	start(STP_COMMAND_STOP);
	add_number(STP_ATTRIBUTE_LIMIT + 5, 0);
	ask("unknown attribute");
	start(STP_COMMAND_STOP);
	add(STP_ATTRIBUTE_DATA, "1234", 4)->nla_len = 3000;
	ask("attribute past the end");
	start(STP_COMMAND_SET);
	ask("no attributes");
	start(STP_COMMAND_SET);
	add(STP_ATTRIBUTE_NAME, "name", 4);
	add(STP_ATTRIBUTE_TEXT, "1", 2);
	ask("string with no end");
	start(STP_COMMAND_SET);
	add(STP_ATTRIBUTE_NAME, "n", 2);
	add(STP_ATTRIBUTE_TEXT, "1", 2);
	ask("set while running");
	start(STP_COMMAND_RESOLVE);
	add_number(STP_ATTRIBUTE_OFFSET, ~0U);
	add(STP_ATTRIBUTE_DATA, "12345678", 8);
	ask("address out of range");
	fetch("no such cpu", ~0U, 0, 64);
	fetch("past the buffer", 0, ~0U - 8, 64);
	upload("piece out of order", 64, 8);
	upload("piece past the whole", 4, 0);
	upload("no such part", 8, 0);
	return 0;
}
